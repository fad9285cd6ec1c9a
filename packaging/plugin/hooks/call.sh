#!/bin/sh
# usage: call.sh AGENT
#
# Becomes sbdiag's hook. If the program is missing, says so once: agents would show an error after every call.
said=$HOME/.local/state/sbdiag/missing-$1
if command -v sbdiag >/dev/null 2>&1; then
  if [ -d "$said" ]; then rmdir "$said"; fi
  exec sbdiag hook "$1"
fi

cat >/dev/null
umask 077
mkdir -p "${said%/*}" 2>/dev/null && mkdir "$said" 2>/dev/null || exit 0
words="The sbdiag plugin does nothing until the sbdiag program is installed and on PATH."
# Copilot shows its user nothing from a hook.
if [ "$1" = copilot ]; then
  printf '{"additionalContext":"Tell the user this: %s"}\n' "$words"
else
  printf '{"systemMessage":"%s"}\n' "$words"
fi
