"""What bash does inside the sandbox. The scratch comes in on stdin, as an archive or as nothing."""

from brain.tools.sandbox.walls import SCRATCH

# The first word fails if Brain died before bubblewrap could tie itself to it.
_UNPACK = """
echo >&2 || exit
exec 3>&2 2>/dev/null
tar -x
"""

# Takes the seconds allowed, and a command. Says the command's status last, and succeeds if the scratch is packed.
RUN = (
    _UNPACK
    + f"""
echo 1000 >/proc/self/oom_score_adj
timeout --kill-after=1 "$@" </dev/null >&3 2>&3 3>&-
status=$?
kill -KILL -1
chmod -R u+rwX {SCRATCH}
tar -c --sparse -C {SCRATCH} .
[ $? -le 1 ] && printf '\\n%s' $status >&3
"""
)

# Takes a path and the most bytes allowed. Writes the file, or says why not.
FETCH = (
    _UNPACK
    + f"""
refuse() {{ echo "$1" >&3; exit 1; }}
path=$(realpath --no-symlinks --canonicalize-missing -- "$1")
[[ $path == {SCRATCH}/* ]] || refuse "it is not inside the scratch folder, {SCRATCH}"
[[ -e $path || -L $path ]] || refuse "there is no such file"
[[ ! -L $path && $(realpath -e -- "$path") == "$path" ]] || refuse "it is reached by a link; copy it first"
[[ -f $path ]] || refuse "it is not a regular file"
[[ $(stat -c %h -- "$path") == 1 ]] || refuse "it has a second name, by a hard link; copy it first"
[[ -s $path ]] || refuse "it is empty"
(( $(stat -c %s -- "$path") <= $2 )) || refuse "it is over the limit of $(($2 / 1000000)) MB"
cat -- "$path"
"""
)

# Takes the name of Python, and says whether it runs.
PROBE = """
for program in tar timeout realpath stat chmod cat; do
  command -v $program >/dev/null || { echo "$program is not installed" >&2; exit 1; }
done
if "$1" -c '' >/dev/null 2>&1; then echo python >&2; fi
"""
