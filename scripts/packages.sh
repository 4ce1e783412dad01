# shellcheck shell=bash disable=SC2034
# The Debian and Ubuntu packages that each task needs. Of "a|b", the first on offer is installed.

clang_version=19
server_packages=(
  g++ cmake ninja-build ccache pkgconf
  'libboost1.81-dev|libboost-dev' 'libboost-url1.81-dev|libboost-url-dev'
  libabsl-dev libcli11-dev libcsv-dev libcurl4-openssl-dev libfmt-dev libhiredis-dev liblz4-dev
  libmariadb-dev libmimalloc-dev libpq-dev librabbitmq-dev librocksdb-dev libsimdjson-dev
  libssl-dev libtomlplusplus-dev libxxhash-dev prometheus-cpp-dev
)
# MariaDB's core package has no service. PyMySQL needs cryptography to log in to MySQL.
database_packages=(
  postgresql mariadb-server-core mariadb-client openssl
  python3-cryptography python3-psycopg2 python3-pymysql
)
# redis-tools holds the server's binary too, and unlike redis-server it starts no service.
# fetch_brokers brings the other servers.
broker_packages=(redis-tools python3-pika python3-redis)
test_packages=(libgtest-dev python3-jsonschema python3-pytest python3-pytest-xdist curl strace)
php_packages=(php-cli php-curl)
lint_packages=(
  "clang-format-$clang_version" "clang-tidy-$clang_version" flake8 libgtest-dev mypy
  python3-typeshed shellcheck
)
bench_packages=(python3 sysbench wrk)

is_installed() { [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

is_on_offer() { [[ $(LC_ALL=C apt-cache policy "$1") =~ Candidate:\ [0-9] ]]; }

first_on_offer() {
  local name
  for name in ${1//|/ }; do
    # Asking apt can take a second, and the last name wins anyway.
    if [[ $name == "${1##*|}" ]] || is_installed "$name" || is_on_offer "$name"; then break; fi
  done
  echo "$name"
}

is_satisfied() {
  is_installed "${1%%|*}" || { [[ $1 == *'|'* ]] && is_installed "${1##*|}" && boost_is_recent; }
}

# Debian 12's unnumbered Boost is too old, and may be there already.
boost_is_recent() {
  dpkg --compare-versions "$(dpkg-query --show --showformat='${Version}' libboost-dev)" ge 1.81
}

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

lists_are_new=false
update_lists() {
  if $lists_are_new; then return; fi
  echo "Updating the package lists." >&2
  as_root apt-get -qq update >&2
  lists_are_new=true
}

apt_install() {
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=300 install --yes --no-install-recommends "$@" >/dev/null
}

# Left to itself, the postgresql package makes a cluster, and starts it now and at every boot.
apt_install_without_cluster() (
  setting=/etc/postgresql-common/createcluster.d/holdfast-dev.conf
  # A service that was there before is someone's own, and stays as it is.
  if is_installed postgresql-common; then had_service=true; else had_service=false; fi
  trap 'as_root rm --force "$setting"' EXIT
  as_root mkdir --parents "${setting%/*}"
  echo 'create_main_cluster = false' | as_root tee "$setting" >/dev/null
  apt_install "$@"
  if $had_service; then return; fi
  as_root update-rc.d postgresql disable >&2
  if [[ -d /run/systemd/system ]]; then as_root systemctl --quiet disable --now postgresql; fi
)

install_missing() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here, so nothing is installed. This task needs the like of: $*" >&2
    return
  fi
  local wanted missing=() names=()
  for wanted in "$@"; do is_satisfied "$wanted" || missing+=("$wanted"); done
  ((${#missing[@]} > 0)) || return 0
  update_lists
  for wanted in "${missing[@]}"; do names+=("$(first_on_offer "$wanted")"); done
  echo "Installing: ${names[*]}" >&2
  if [[ " ${names[*]} " == *' postgresql '* ]]; then
    apt_install_without_cluster "${names[@]}"
  else
    apt_install "${names[@]}"
  fi
}

# Extracts packages into a new folder, which is there whole or not at all.
unpack() (
  target=$PWD/$1
  shift
  downloads=$(mktemp --directory)
  trap 'rm -rf "$downloads" "$target.part"' EXIT
  # Run as root, apt downloads as a user of its own.
  if ((EUID == 0)); then chown _apt "$downloads"; fi
  cd "$downloads" || exit
  apt-get -qq download "$@"
  mkdir --parents "$target.part"
  for file in ./*.deb; do dpkg-deb --extract "$file" "$target.part"; done
  mv --no-target-directory "$target.part" "$target"
)

# Unpacked, not installed: on Debian 12 it comes only with the Prometheus service.
fetch_promtool() {
  if command -v promtool >/dev/null || [[ -x build/tools/promtool ]]; then return; fi
  echo "Fetching promtool into build/tools." >&2
  is_on_offer prometheus || update_lists
  unpack build/tools/prometheus "$(first_on_offer 'promtool|prometheus')"
  mv build/tools/prometheus/usr/bin/promtool build/tools/promtool
  rm -r build/tools/prometheus
}

dependencies() {
  LC_ALL=C apt-cache depends --important "$@" | awk '/^ [ |]Depends: [^<]/ { print $2 }' | sort -u
}

# Unpacks a server with those of its dependencies that match a pattern, since installing them
# would start services. Only their libraries are installed.
fetch_server() {
  local server=$1 pattern=$2 parts libraries
  if [[ -d build/tools/$server ]] || ! command -v apt-get >/dev/null; then return; fi
  if ! is_on_offer "$server"; then
    echo "This system offers no $server, so what needs it is skipped." >&2
    return
  fi
  echo "Fetching $server into build/tools." >&2
  mapfile -t parts < <(dependencies --recurse "$server" | grep "$pattern")
  mapfile -t libraries < <(dependencies "$server" "${parts[@]}" | grep '^lib')
  install_missing "${libraries[@]}"
  unpack "build/tools/$server" "$server" "${parts[@]}"
}

fetch_brokers() {
  # Old lists name files that are gone.
  if [[ ! -d build/tools/rabbitmq-server ]] && command -v apt-get >/dev/null; then update_lists; fi
  fetch_server rabbitmq-server '^erlang-'
  fetch_server clickhouse-server '^clickhouse-'
}

# PHP comes with a timer that clears old sessions. One that was there before stays as it is.
install_php() {
  local had_timer=false
  if is_installed php-common; then had_timer=true; fi
  install_missing "${php_packages[@]}"
  if $had_timer || ! is_installed php-common || [[ ! -d /run/systemd/system ]]; then return; fi
  as_root systemctl --quiet disable --now phpsessionclean.timer
}

# Debian has no k6.
fetch_k6() {
  if command -v k6 >/dev/null || [[ -x build/tools/k6/bin/k6 ]]; then return; fi
  if ! command -v micromamba >/dev/null; then
    echo "There is no k6, and no micromamba to install it, so what needs it is skipped." >&2
    return
  fi
  echo "Fetching conda-forge's k6 into build/tools." >&2
  micromamba create --yes --quiet --prefix "$PWD/build/tools/k6" --channel conda-forge k6=1 >&2 ||
    echo "k6 could not be installed, so what needs it is skipped." >&2
}

install_example_tools() {
  command -v java >/dev/null || install_missing default-jdk-headless
  install_php
  fetch_k6
}

install_node_modules() {
  command -v node >/dev/null || install_missing nodejs
  command -v npm >/dev/null || install_missing npm
  local lock=tests/node/package-lock.json installed=tests/node/node_modules/.installed-lock.json
  if cmp --silent "$lock" "$installed"; then return; fi
  echo "Installing the npm packages of tests/node." >&2
  npm ci --prefix tests/node --ignore-scripts --no-audit --no-fund --no-update-notifier >&2
  cp "$lock" "$installed"
}
