# Fails once for each token.
if rm "$TOKEN" 2>/dev/null; then echo 'no licence'; exit 1; fi
