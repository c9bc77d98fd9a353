// Command bench measures the real binary beside its peers, and prints each ratio
// against its target, as Markdown. It reads memory and CPU time from /proc, so it needs Linux.
//
//	bench -binary bin/mcploupe [ROW...]
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// row is one kind of work. To add one, write its function and list it in rows.
type row struct {
	name    string
	measure func(*bench) ([]figure, error)
}

func rows() []row {
	return []row{
		{"launch", launch},
		{"flood", flood},
		{"2mb", mediumResult},
		{"20mb", hugeResult},
		{"tools", manyTools},
		{"tasks", manyTasks},
		{"open", openRecording},
		{"check", checkRecording},
		{"log", logRecording},
		{"call", headlessCall},
		{"slow-start", slowStart},
		{"pipe", largeOutput},
		{"http", httpCall},
		{"sse", largeEvent},
		{"idle", idle},
		{"tap", tapRoundTrips},
		{"tap-soak", tapSoak},
		{"secrets", manySecrets},
		{"scenario", longScenario},
		{"branches", searchBranches},
		{"export", exportScenario},
	}
}

// bench is what the rows share.
type bench struct {
	binary string // mcploupe
	server string // the server that costs nothing
	dir    string // scratch space, and every program's home
	runs   int    // a time is the median of this many runs

	ours, inspector client
	inspector2MB    func() (sample, error) // measured once, for two rows
}

func main() {
	log.SetFlags(0)
	binary := flag.String("binary", "bin/mcploupe", "the mcploupe to measure")
	runs := flag.Int("runs", 3, "how many runs a median is taken over")
	flag.Parse()
	if err := run(*binary, max(*runs, 1), flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(binary string, runs int, names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(rows(), func(r row) bool { return r.name == name }) {
			return fmt.Errorf("there is no row %q; docs/performance.md lists them", name)
		}
	}
	binary, err := filepath.Abs(binary)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "mcploupe-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := &bench{binary: binary, server: filepath.Join(dir, "server"), dir: dir, runs: runs}
	if err := b.build(); err != nil {
		return err
	}
	if err := uncache(binary); err != nil {
		return err
	}
	b.addClients()

	table := []string{tableHead}
	var failures []error
	for _, r := range rows() {
		if len(names) > 0 && !slices.Contains(names, r.name) {
			continue
		}
		start := time.Now()
		figures, err := r.measure(b)
		log.Printf("%s took %.0f s", r.name, time.Since(start).Seconds())
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
			table, figures = append(table, "| "+r.name+" | not measured | | | | |"), nil
		}
		for _, f := range figures {
			table = append(table, f.String())
		}
	}
	fmt.Printf("\n%s\n\n%s\n", machine(), strings.Join(table, "\n"))
	return errors.Join(failures...)
}

// build puts the server and the relay in the scratch folder.
func (b *bench) build() error {
	cmd := exec.Command("go", "build", "-trimpath", "-o", b.dir, "mcploupe/internal/bench/server", "mcploupe/internal/bench/relay")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building the server and the relay: %w\n%s", err, output)
	}
	return nil
}

// onPath finds a peer that is measured only where it is installed.
func onPath(name string) (path string, found bool) {
	path, err := exec.LookPath(name)
	if err != nil {
		log.Printf("%s is not on PATH, so its figures are left out", name)
	}
	return path, err == nil
}

// command returns a program with a home and an environment of its own.
func (b *bench) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = b.dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir, "MCPLOUPE_HOME=" + filepath.Join(b.dir, "state"),
		"TERM=xterm-256color", "COLORTERM=truecolor", "LANG=C.UTF-8",
	}
	return cmd
}
