#!/bin/sh
# Becomes the program in this platform's package. It is no Node script, since a hook runs after every call of an agent.
self=$(readlink -f "$0")
package=${self%/bin/*}
case $(uname -sm) in
  "Linux x86_64") platforms="linux-x64" ;;
  # Node may be an Intel program on either kind of Mac, and npm goes by Node.
  "Darwin "*) platforms="darwin-arm64 darwin-x64" ;;
  *) platforms="" ;;
esac
for platform in $platforms; do
  for folder in "$package/node_modules" "${package%/*}"; do
    if [ -x "$folder/sbdiag-$platform/bin/sbdiag" ]; then exec "$folder/sbdiag-$platform/bin/sbdiag" "$@"; fi
  done
done
echo "sbdiag: there is no program for $(uname -sm) here. Install it again without --omit=optional, or build it from source." >&2
exit 1
