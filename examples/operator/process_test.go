package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

// build compiles the operator, with the race detector if the test has it.
func build(t *testing.T) (binary string) {
	t.Helper()
	binary = filepath.Join(t.TempDir(), "operator")
	info, ok := debug.ReadBuildInfo()
	race := ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	output, err := exec.CommandContext(t.Context(), "go", "build", "-race="+strconv.FormatBool(race), "-o", binary, ".").CombinedOutput()
	if err != nil {
		t.Fatalf("building the operator: %v\n%s", err, output)
	}
	return binary
}

// endpoint is where an operator finds the API server.
type endpoint struct {
	url string
	ca  []byte
}

// process is the operator's binary, running with its ServiceAccount's token and no other credential.
type process struct {
	cmd                    *exec.Cmd
	log                    bytes.Buffer // to be read once it has exited
	exited                 chan struct{}
	metrics, probes, pprof string // addresses
}

// start returns once the operator's readiness probe passes.
func (c *installation) start(t *testing.T, binary string, server endpoint, args ...string) *process {
	t.Helper()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"local": {Server: server.url, CertificateAuthorityData: server.ca}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"operator": {Token: c.token}},
		Contexts:       map[string]*clientcmdapi.Context{"local": {Cluster: "local", AuthInfo: "operator"}},
		CurrentContext: "local",
	}, kubeconfig))

	p := &process{exited: make(chan struct{})}
	chooseAddresses(t, &p.metrics, &p.probes, &p.pprof)
	p.cmd = exec.Command(binary, append(args,
		"-kubeconfig="+kubeconfig, "-metrics-address="+p.metrics, "-probe-address="+p.probes, "-pprof-address="+p.pprof)...)
	p.cmd.Stdout, p.cmd.Stderr = &p.log, &p.log
	must(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // stop looks at the exit code
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.kill()
		if log := p.log.Bytes(); t.Failed() {
			t.Logf("the end of the operator's log:\n%s", log[max(0, len(log)-6000):])
		}
	})

	cluster.Eventually(t, func() error {
		select {
		case <-p.exited:
			t.Fatalf("the operator ended at once: %v", p.cmd.ProcessState)
		default:
		}
		if _, err := fetch(p.probes, "/readyz"); err != nil {
			return err
		}
		_, err := fetch(p.metrics, "/metrics")
		return err
	})
	return p
}

// chooseAddresses finds distinct free ports on loopback.
func chooseAddresses(t *testing.T, addresses ...*string) {
	t.Helper()
	for _, address := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		*address = listener.Addr().String()
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.exited
}

// stop ends the operator as a kubelet would, and expects a clean exit.
func (p *process) stop(t *testing.T) {
	t.Helper()
	must(t, p.cmd.Process.Signal(syscall.SIGTERM))
	select {
	case <-p.exited:
	case <-time.After(time.Minute):
		t.Fatal("the operator still runs a minute after SIGTERM")
	}
	if !p.cmd.ProcessState.Success() {
		t.Errorf("after SIGTERM: %v", p.cmd.ProcessState)
	}
}

func fetch(address, path string) (string, error) {
	response, err := (&http.Client{Timeout: time.Minute}).Get("http://" + address + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s: %s", path, response.Status, body)
	}
	return string(body), err
}

// scrape maps each series, as /metrics spells it, to its value.
type scrape map[string]float64

func (p *process) scrape(t *testing.T) scrape {
	t.Helper()
	text, err := fetch(p.metrics, "/metrics")
	must(t, err)
	values := scrape{}
	for line := range strings.Lines(text) {
		if space := strings.LastIndexByte(line, ' '); space > 0 && line[0] != '#' {
			values[line[:space]], err = strconv.ParseFloat(strings.TrimSpace(line[space:]), 64)
			must(t, err)
		}
	}
	return values
}

// sum adds up the series of a metric.
func (s scrape) sum(metric string) (total float64) {
	for series, value := range s {
		if name, _, _ := strings.Cut(series, "{"); name == metric {
			total += value
		}
	}
	return total
}

func (s scrape) reconciles() int { return int(s.sum("controller_runtime_reconcile_total")) }

// idleAfter returns nil if the operator has done that many reconciles, and has no more to do now.
func (s scrape) idleAfter(reconciles int) error {
	busy := s.sum("workqueue_depth") + s.sum("controller_runtime_active_workers")
	if s.reconciles() < reconciles || busy > 0 {
		return fmt.Errorf("%d of %d reconciles are done, and %v are queued or running", s.reconciles(), reconciles, busy)
	}
	return nil
}
