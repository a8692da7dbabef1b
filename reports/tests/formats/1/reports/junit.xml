<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="loaderlab" tests="5" failures="2" errors="0" skipped="1" time="1.057">
  <testsuite name="trials" tests="4" failures="2" errors="0" skipped="1" time="1.043">
    <testcase classname="trials" name="cannot-run" time="0.000">
      <properties><property name="verdict" value="skip"/><property name="outcome" value="unsupported"/><property name="fidelity" value="real"/></properties>
      <skipped message="--memory needs the docker backend, not none"/>
    </testcase>
    <testcase classname="trials" name="hangs" time="1.029">
      <properties><property name="verdict" value="fail"/><property name="outcome" value="hang"/><property name="fidelity" value="real"/></properties>
      <failure type="hang" message="it made no progress for 1 s after batch 2; the main thread is stopped in write of /.loaderlab/trial/ledger (do_signal_stop)">it made no progress for 1 s after batch 2; the main thread is stopped in write of /.loaderlab/trial/ledger (do_signal_stop)
fidelity: real
replay: loaderlab run --fault batch:signal=STOP:who=main:when=2 --stall 1s -- loaderlab load photos --batch 8 --size 8 --workers 1</failure>
      <system-out></system-out>
    </testcase>
    <testcase classname="trials" name="leaks" time="0.004">
      <properties><property name="verdict" value="fail"/><property name="outcome" value="leak"/><property name="fidelity" value="real"/></properties>
      <failure type="leak" message="1 shared-memory object was left behind: segment">1 shared-memory object was left behind: segment
fidelity: real
replay: loaderlab run -- touch /dev/shm/segment</failure>
      <system-out></system-out>
    </testcase>
    <testcase classname="trials" name="recovers" time="0.010">
      <properties><property name="verdict" value="pass"/><property name="outcome" value="ok"/><property name="fidelity" value="injected"/><property name="samples_per_s" value="103.1"/></properties>
    </testcase>
  </testsuite>
  <testsuite name="truncated" tests="1" failures="0" errors="0" skipped="0" time="0.014">
    <testcase classname="truncated" name="truncated/cut in the scan [reference 1m]" time="0.014">
      <properties><property name="verdict" value="pass"/><property name="outcome" value="error"/><property name="fidelity" value="real"/></properties>
    </testcase>
  </testsuite>
</testsuites>
