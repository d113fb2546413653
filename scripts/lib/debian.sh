# shellcheck shell=bash
# Reaches Debian's other suites through the mirror that apt is configured with. Source it after common.sh.

# The first form needs package lists, which a fresh system lacks; the second cannot tell Debian from other sources.
debian_mirror() {
  local format="\$(REPO_URI)"
  {
    apt-get indextargets --format "$format" 'Origin: Debian' 'Label: Debian'
    apt-get indextargets --no-release-info --format "$format" 'Component: main' | grep '/debian/$' || true
  } | sed -n 1p | grep . || die "apt has no Debian mirror configured"
}

# Keeps its lists in the working directory, so that the system's apt never learns of the other suite.
private_apt() {
  apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts="$PWD/none" \
    -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD/cache" -o APT::Sandbox::User="$(id -un)" \
    -o Acquire::Retries=3 "$@" >/dev/null
}

# read_suite deb|deb-src SUITE: makes that suite the one that private_apt knows.
read_suite() {
  local mirror
  mirror=$(debian_mirror)
  mkdir -p none lists/partial cache
  echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" >sources.list
  private_apt update --error-on=any
}
