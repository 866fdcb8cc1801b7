# shellcheck shell=bash
# Throwaway SSH servers on loopback, for the pool's check and its benchmark. Source it with $work set to a new folder.

declare -A sshd_pids

# Starts a server for each name, and makes pools reach it by that name, with its host key checked.
# The server NAME has $work/NAME as its temporary folder.
start_sshd() {
  local name port
  : "${work:?}"
  [ "$(id -u)" != 0 ] || mkdir -p /run/sshd
  ssh-keygen -q -t ed25519 -N '' -f "$work/user_key"
  for name in "$@"; do
    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    mkdir "$work/$name"
    ssh-keygen -q -t ed25519 -N '' -f "$work/$name.key"
    echo "[127.0.0.1]:$port $(cat "$work/$name.key.pub")" >>"$work/known_hosts"
    printf 'Host %s\n  HostName 127.0.0.1\n  Port %s\n' "$name" "$port" >>"$work/ssh_config"
    printf '%s\n' "ListenAddress 127.0.0.1:$port" "HostKey $work/$name.key" "AuthorizedKeysFile $work/user_key.pub" \
      'PasswordAuthentication no' 'StrictModes no' 'PidFile none' 'UsePAM no' \
      "SetEnv TMPDIR=$work/$name HOME=$work/$name WORKER=$name" >"$work/$name.conf"
    /usr/sbin/sshd -D -E "$work/$name.log" -f "$work/$name.conf" &
    sshd_pids[$name]=$!
    disown
  done
  printf '%s\n' 'Host *' "IdentityFile $work/user_key" 'IdentitiesOnly yes' 'IdentityAgent none' 'BatchMode yes' \
    "UserKnownHostsFile $work/known_hosts" 'StrictHostKeyChecking yes' >>"$work/ssh_config"
  export PARALLEL_SSH="ssh -F $work/ssh_config"
  for name in "$@"; do wait_until grep -qs 'Server listening' "$work/$name.log"; done
}

# Prints a process and all under it.
family() {
  local child
  echo "$1"
  for child in $(pgrep -P "$1"); do family "$child"; done
}

# Ends a server and all that runs under it at once, as a power cut would.
kill_sshd() {
  local pids
  mapfile -t pids < <(family "${sshd_pids[$1]}")
  kill -KILL "${pids[@]}" 2>/dev/null || true
  unset "sshd_pids[$1]"
}

kill_all_sshd() {
  local name
  for name in "${!sshd_pids[@]}"; do kill_sshd "$name"; done
}

# Repeats a command until it succeeds, for up to a minute.
wait_until() {
  local deadline=$((SECONDS + 60))
  while ((SECONDS < deadline)); do
    if "$@"; then return; fi
    sleep 0.1
  done
  echo "this never came true: $*" >&2
  return 1
}
