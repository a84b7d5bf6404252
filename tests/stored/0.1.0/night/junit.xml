<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="stallproof" tests="8" skipped="0" failures="0" errors="0">
    <testsuite name="bench" tests="2" skipped="0" errors="0" failures="0">
        <testcase name="seed 1" classname="bench" time="0.020">
            <flakyFailure message="exit status 1" type="attempt">
            </flakyFailure>
        </testcase>
        <testcase name="seed 17120840" classname="bench" time="0.007"/>
    </testsuite>
    <testsuite name="ring[DEPTH=2]" tests="2" skipped="0" errors="0" failures="0">
        <testcase name="seed 1" classname="ring[DEPTH=2]" time="0.087"/>
        <testcase name="seed 17120840" classname="ring[DEPTH=2]" time="0.087"/>
    </testsuite>
    <testsuite name="ring[DEPTH=4]" tests="2" skipped="0" errors="0" failures="0">
        <testcase name="seed 1" classname="ring[DEPTH=4]" time="0.088"/>
        <testcase name="seed 17120840" classname="ring[DEPTH=4]" time="0.090"/>
    </testsuite>
    <testsuite name="slot" tests="2" skipped="0" errors="0" failures="0">
        <testcase name="seed 1" classname="slot" time="0.089"/>
        <testcase name="seed 17120840" classname="slot" time="0.095"/>
    </testsuite>
</testsuites>
