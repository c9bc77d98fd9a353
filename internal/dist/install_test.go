//go:build install && unix

package main

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli"
	"mcploupe/internal/e2e/terminal"
)

const host = runtime.GOOS + "/" + runtime.GOARCH

// run returns what a command prints, and fails the test unless it succeeds.
func run(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", command, err, output)
	}
	return strings.TrimSpace(string(output))
}

// clone returns a copy of the last commit, without tags, and that commit's short name.
func clone(t *testing.T, from string) (dir, commit string) {
	t.Helper()
	dir = t.TempDir()
	run(t, dir, "git", "clone", "--quiet", "--no-tags", "file://"+run(t, from, "git", "rev-parse", "--show-toplevel"), ".")
	return dir, run(t, dir, "git", "rev-parse", "HEAD")[:7]
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s: want %q in:\n%s", what, want, got)
	}
}

// doesItsJob uses a binary in an empty folder: from a script, and then on screen.
func doesItsJob(t *testing.T, binary string) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("MCPLOUPE_HOME", t.TempDir())
	expect(t, "call", run(t, dir, binary, "call", "get_order", "--arg", "id=1041", "--", binary, "demo", "serve"), "Demo Studio")
	expect(t, "log", run(t, dir, binary, "log"), "get_order")

	cmd := exec.Command(binary, "demo")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "TERM=xterm-256color")
	screen, err := terminal.Start(cmd, 120, 36)
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	for _, err := range []error{
		screen.WaitFor(time.Minute, "list_orders"), screen.Press("enter", "enter"), screen.WaitFor(time.Minute, "Acme Drafting"),
	} {
		if err != nil {
			t.Fatalf("%v\n%s", err, screen.Screen())
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("it wrote %v to the working directory", left)
	}
}

func TestArchiveIsReproducibleAndRuns(t *testing.T) {
	var sums [2]string
	var out string
	first, commit := clone(t, ".")
	second, _ := clone(t, first)
	for i, source := range []string{first, second} {
		run(t, source, "go", "run", "-trimpath", "./internal/dist", host)
		out = t.TempDir()
		run(t, source, "cp", "-R", "dist/.", out)
		sums[i] = run(t, out, "cat", checksumFile)
		if err := os.RemoveAll(source); err != nil {
			t.Fatal(err)
		}
	}
	if sums[0] != sums[1] {
		t.Errorf("two clones give different archives:\n%s\n%s", sums[0], sums[1])
	}
	folder := strings.Join([]string{"mcploupe", cli.Release, runtime.GOOS, runtime.GOARCH}, "_")
	run(t, out, "shasum", "--algorithm", "256", "--check", checksumFile)
	run(t, out, "tar", "-xzf", folder+".tar.gz")
	dir := filepath.Join(out, folder)
	binary := filepath.Join(dir, "mcploupe")

	expect(t, "--version", run(t, dir, binary, "--version"), "mcploupe "+cli.Release+" ("+commit+")")
	doesItsJob(t, binary)
	if linked, err := elf.Open(binary); err == nil {
		defer linked.Close()
		if libraries, _ := linked.ImportedLibraries(); len(libraries) > 0 {
			t.Errorf("the binary needs %v", libraries)
		}
	}
	expect(t, "completion", run(t, dir, "bash", "-c", ". completions/mcploupe.bash && complete -p mcploupe"), "__start_mcploupe")
	expect(t, "notices", run(t, dir, "cat", "THIRD-PARTY.txt"), "== github.com/spf13/cobra")
	manual := run(t, dir, "cat", "man/mcploupe.1")
	var described func(*cobra.Command)
	described = func(parent *cobra.Command) {
		for _, command := range parent.Commands() {
			if command.IsAvailableCommand() {
				expect(t, "the manual", manual, ".SS "+command.CommandPath())
				described(command)
			}
		}
	}
	described(cli.Commands())
}

func TestGoInstallRunsAndKnowsItsVersion(t *testing.T) {
	source, commit := clone(t, ".")
	bin := t.TempDir()
	t.Setenv("GOBIN", bin)
	t.Setenv("GOFLAGS", "-trimpath") // or each clone's path would compile everything anew
	binary := filepath.Join(bin, "mcploupe")
	install := func(want string, flags ...string) {
		t.Helper()
		run(t, source, append(append([]string{"go", "install"}, flags...), ".")...)
		if got := run(t, bin, binary, "--version"); got != "mcploupe "+want {
			t.Errorf("go install %v: the version is %q, want %q", flags, got, want)
		}
	}
	install(cli.Release + " (" + commit + ")")
	expect(t, "go run", run(t, source, "go", "run", ".", "--version"), "mcploupe "+cli.Release)
	install(cli.Release, "-buildvcs=false")

	run(t, source, "git", "tag", "v1.98.7")
	install("1.98.7 (" + commit + ")")
	refused := exec.Command("go", "run", "./internal/dist", host)
	refused.Dir = source
	output, _ := refused.CombinedOutput()
	expect(t, "dist at a tag that the source does not name", string(output), "the commit is tagged v1.98.7")

	run(t, source, "sh", "-c", "echo >> main.go")
	install("1.98.7 (" + commit + ", modified)")
	if err := os.RemoveAll(source); err != nil {
		t.Fatal(err)
	}
	doesItsJob(t, binary)
}
