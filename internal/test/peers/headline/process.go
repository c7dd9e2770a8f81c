package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// patience bounds each wait. The longest is for a control plane to create all children.
const patience = 30 * time.Minute

// A process is a running operator, seen from outside. See serve.go for the inside.
type process struct {
	cmd      *exec.Cmd
	log      bytes.Buffer // to be read once it has exited
	commands *json.Encoder
	readings *json.Decoder
}

func startProcess(operator, kubeconfig string) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &process{cmd: exec.Command(self)}
	p.cmd.Env = append(os.Environ(), operatorVariable+"="+operator, kubeconfigVariable+"="+kubeconfig)
	p.cmd.Stderr = &p.log
	input, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.commands, p.readings = json.NewEncoder(input), json.NewDecoder(output)
	return p, p.cmd.Start()
}

// stop returns the end of the process's log.
func (p *process) stop() []byte {
	_ = p.cmd.Process.Kill() // it may have ended already
	_ = p.cmd.Wait()
	return p.log.Bytes()[max(0, p.log.Len()-3000):]
}

func (p *process) ask(c command) (now reading, err error) {
	err = p.commands.Encode(c)
	if err == nil {
		err = p.readings.Decode(&now)
	}
	if err != nil {
		return now, fmt.Errorf("the operator does not answer: %w", err)
	}
	return now, nil
}

// settle waits until the process has done that many reconciles since it started, and two readings in a row find it idle.
func (p *process) settle(ctx context.Context, reconciles int) error {
	var last reading
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, patience, false, func(context.Context) (bool, error) {
		now, err := p.ask(command{})
		isStill := !last.IsBusy && !now.IsBusy && now.Reconciles == last.Reconciles && now.Requests == last.Requests
		last = now
		return isStill && now.Reconciles >= reconciles, err
	})
	if err != nil {
		return fmt.Errorf("waiting for the operator to be idle after %d reconciles, at %d: %w", reconciles, last.Reconciles, err)
	}
	return nil
}

// resync has each of the Apps reconciled once.
func (p *process) resync(ctx context.Context, apps int) error {
	before, err := p.ask(command{})
	if err != nil {
		return err
	}
	if _, err := p.ask(command{Resync: true}); err != nil {
		return err
	}
	return p.settle(ctx, before.Reconciles+apps)
}

// await polls until check returns nil.
func await(ctx context.Context, interval time.Duration, check func() error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, interval, patience, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("%w: %w", err, last)
	}
	return nil
}
