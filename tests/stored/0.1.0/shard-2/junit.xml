<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="stallproof" tests="4" skipped="0" failures="0" errors="0">
    <testsuite name="ring[DEPTH=4]" tests="2" skipped="0" errors="0" failures="0">
        <testcase name="seed 1" classname="ring[DEPTH=4]" time="0.092"/>
        <testcase name="seed 17120840" classname="ring[DEPTH=4]" time="0.060"/>
    </testsuite>
    <testsuite name="slot" tests="2" skipped="0" errors="0" failures="0">
        <testcase name="seed 1" classname="slot" time="0.057"/>
        <testcase name="seed 17120840" classname="slot" time="0.091"/>
    </testsuite>
</testsuites>
