<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="stallproof" tests="3" skipped="0" failures="0" errors="0">
    <testsuite name="bench" tests="2" skipped="0" errors="0" failures="0">
        <testcase name="seed 1" classname="bench" time="0.063"/>
        <testcase name="seed 17120840" classname="bench" time="0.060"/>
    </testsuite>
    <testsuite name="folder" tests="1" skipped="0" errors="0" failures="0">
        <testcase name="seed 1" classname="folder" time="0.040"/>
    </testsuite>
</testsuites>
