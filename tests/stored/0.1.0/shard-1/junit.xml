<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="stallproof" tests="4" skipped="0" failures="0" errors="0">
    <testsuite name="bench" tests="2" skipped="0" errors="0" failures="0">
        <testcase name="seed 1" classname="bench" time="0.009"/>
        <testcase name="seed 17120840" classname="bench" time="0.007"/>
    </testsuite>
    <testsuite name="ring[DEPTH=2]" tests="2" skipped="0" errors="0" failures="0">
        <testcase name="seed 1" classname="ring[DEPTH=2]" time="0.102"/>
        <testcase name="seed 17120840" classname="ring[DEPTH=2]" time="0.079"/>
    </testsuite>
</testsuites>
