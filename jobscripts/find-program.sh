# shellcheck shell=bash
# Reads the site's settings, and sets WINDWARD if they do not.

# shellcheck source=jobscripts/site.sh
. "$WINDWARD_JOBSCRIPTS/site.sh"
for program in "$WINDWARD_BUILD/bin/windward" "$WINDWARD_JOBSCRIPTS/../../../bin/windward"; do
  [[ -n $WINDWARD || ! -x $program ]] || WINDWARD=$program
done
: "${WINDWARD:=windward}"
