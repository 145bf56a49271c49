# Runs the step $2 of the script $0, if the machine that applies can. Else it may fail, or print the notice $1.
if command -v node >/dev/null && [ -f "$0" ]; then exec node "$0" "$2"; fi
why="The machine that applies lacks Node, or the assets beside cdk.tf.json."
if [ -n "$FISSION_REFUSAL" ]; then echo "$FISSION_REFUSAL $why"; exit 1; fi
# Whoever makes the run's folder first prints the one line.
if [ "$FISSION_WHEN_UNABLE" = say ] && mkdir "${TMPDIR:-/tmp}/$FISSION_RUN" 2>/dev/null; then echo "$1 $why"; fi
