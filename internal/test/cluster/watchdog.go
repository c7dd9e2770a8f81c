package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The watchdog's input ends when its parent does, even by SIGKILL. It outlives
// the signals that a terminal sends to both.
const watchdogScript = `
trap '' INT TERM HUP QUIT
read -r _
for file in "$1"/*.pid; do
	pid=$(cat "$file") && kill -KILL "$pid"
done
sleep 0.2
rm -rf "$1"
`

// guard writes a launcher for each program into dir, and starts a watchdog that
// kills whatever they launched once stop is called or this process ends.
//
// envtest puts its children in process groups of their own, so a Ctrl-C, a
// panic or a test time-out would otherwise leave them running.
func guard(dir, binaries string) (stop func() error, err error) {
	for _, name := range programs {
		target := strings.ReplaceAll(filepath.Join(binaries, name), "'", `'\''`)
		launcher := fmt.Sprintf("#!/bin/sh\necho $$ >\"$0.pid\"\nexec '%s' \"$@\"\n", target)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(launcher), 0o700); err != nil {
			return nil, err
		}
	}
	watchdog := exec.Command("sh", "-c", watchdogScript, "watchdog", dir)
	lifeline, err := watchdog.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, err
	}
	return func() error {
		_ = lifeline.Close()
		return watchdog.Wait()
	}, nil
}
