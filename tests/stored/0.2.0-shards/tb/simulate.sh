# Fails once for each file that $FAULT names, and says nothing under $QUIET.
if rm "$FAULT" 2>/dev/null; then echo '[10] ERROR: no licence'; exit 1; fi
[ -n "$QUIET" ] || echo 'TEST PASSED'
