#!/bin/bash
# guest-barrier: returns when every guest has called it, and fails if one has ended instead.
exec 3<>/run/guest/barrier || exit
echo barrier >&3
read -r answer <&3
[[ $answer == go ]] && exit
echo "guest-barrier: another guest's command has ended" >&2
exit 1
