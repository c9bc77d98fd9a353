package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcploupe/internal/cli"
)

// file is a member of an archive.
type file struct {
	name    string
	content []byte
	mode    fs.FileMode
}

func document(name string, content []byte) file { return file{name, content, 0o644} }

// sharedFiles returns what every platform's archive holds: the manual and the completions.
func sharedFiles(date time.Time) ([]file, error) {
	root := cli.Commands()
	var bash, zsh, fish, powershell bytes.Buffer
	err := errors.Join(root.GenBashCompletionV2(&bash, true), root.GenZshCompletion(&zsh),
		root.GenFishCompletion(&fish, true), root.GenPowerShellCompletionWithDesc(&powershell))
	files := []file{
		document("completions/mcploupe.bash", bash.Bytes()),
		document("completions/_mcploupe", zsh.Bytes()),
		document("completions/mcploupe.fish", fish.Bytes()),
		document("completions/mcploupe.ps1", powershell.Bytes()),
		document("man/mcploupe.1", manPage(root, date)),
	}
	for _, pattern := range []string{"README*", "LICENSE*", "docs/*.*", "docs/*/*.*"} {
		paths, _ := filepath.Glob(pattern) // only a bad pattern fails
		for _, path := range paths {
			content, readErr := os.ReadFile(path)
			files, err = append(files, document(filepath.ToSlash(path), content)), errors.Join(err, readErr)
		}
	}
	return files, err
}

// target is a platform, as GOOS and GOARCH name it.
type target struct{ system, processor string }

// run runs the go command for the target, whatever the builder's own settings are.
func (t target) run(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS="+t.system, "GOARCH="+t.processor,
		"CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOWORK=off")
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	return string(output), err
}

// files builds the binary, and returns it with the licences of what is linked into it.
func (t target) files() ([]file, error) {
	dir, err := os.MkdirTemp("", "mcploupe-dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	name := "mcploupe"
	if t.system == "windows" {
		name += ".exe"
	}
	if _, err := t.run("build", "-trimpath", "-ldflags=-s -w", "-o", filepath.Join(dir, name), "."); err != nil {
		return nil, err
	}
	binary, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	notices, err := t.notices()
	return []file{{name, binary, 0o755}, document("THIRD-PARTY.txt", notices)}, err
}

func (t target) notices() ([]byte, error) {
	const format = `{{if .Standard}}Go	{{.Root}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Version}}	{{.Module.Dir}}{{end}}`
	listed, err := t.run("list", "-deps", "-f", format, ".")
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(listed))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), "\t")
		fmt.Fprintf(&text, "== %s\n\n", module)
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if name := strings.ToUpper(entry.Name()); entry.IsDir() || !strings.HasPrefix(name, "LICEN") && !strings.HasPrefix(name, "NOTICE") {
				continue
			}
			licence, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(&text, "%s\n\n", bytes.TrimSpace(licence))
		}
	}
	return text.Bytes(), nil
}
