// Screenshot drives the real binary on the demo server and saves the pictures and the animation that the docs show.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"image/png"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"mcploupe/internal/e2e/terminal"
)

const (
	columns, rows = 112, 30
	// patience is how long a step may wait for its text.
	patience = 30 * time.Second
	// A screen has settled once it has not changed for quiet. One that keeps moving is taken after maxSettling.
	quiet, maxSettling = 150 * time.Millisecond, 600 * time.Millisecond
)

// capture is a screen with its colours, and how long an animation shows it.
type capture struct {
	styled string
	hold   time.Duration
}

func main() {
	binary := flag.String("binary", "bin/mcploupe", "the mcploupe to run")
	folder := flag.String("out", "docs/images", "where the pictures go")
	flag.Parse()
	for name, script := range scripts {
		if err := save(*binary, script, filepath.Join(*folder, name)); err != nil {
			log.Fatalf("%s: %v", name, err)
		}
	}
}

// save writes every screen of a script as a GIF, or its last as a PNG.
func save(binary string, script []step, path string) error {
	captures, err := play(binary, commandOf(binary, filepath.Base(path)), script)
	if err != nil {
		return err
	}
	painter, err := newPainter()
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	if filepath.Ext(path) == ".gif" {
		err = animate(&encoded, painter, captures)
	} else {
		encoder := png.Encoder{CompressionLevel: png.BestCompression}
		err = encoder.Encode(&encoded, painter.paint(captures[len(captures)-1].styled))
	}
	if err = errors.Join(err, painter.err()); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o644)
}

// play runs a script in a new process, and captures the screen after each step.
func play(binary string, args []string, script []step) (captures []capture, err error) {
	home, err := os.MkdirTemp("", "mcploupe-screenshot")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(home)) }()
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(`theme = "dark"`), 0o600); err != nil {
		return nil, err
	}
	inspector := exec.Command(binary, args...)
	inspector.Env = []string{"MCPLOUPE_HOME=" + home, "TERM=xterm-256color", "COLORTERM=truecolor"}
	screen, err := terminal.Start(inspector, columns, rows)
	if err != nil {
		return nil, err
	}
	defer screen.Close()
	for _, s := range script {
		if err := s.perform(screen); err != nil {
			return nil, fmt.Errorf("%+v: %w\n%s", s, err, screen.Screen())
		}
		if s.hold != keystroke {
			settle(screen)
		}
		captures = append(captures, capture{screen.Styled(), s.hold})
	}
	return captures, nil
}

func (s step) perform(screen *terminal.Terminal) error {
	before := screen.Styled()
	if err := errors.Join(screen.Press(s.keys...), screen.Type(s.text)); err != nil {
		return err
	}
	if err := screen.Wait(patience, func(string) bool { return screen.Styled() != before }); err != nil {
		return err
	}
	return screen.WaitFor(patience, s.shows)
}

func settle(screen *terminal.Terminal) {
	for start := time.Now(); time.Since(start) < maxSettling; {
		before := screen.Screen()
		if screen.Wait(quiet, func(now string) bool { return now != before }) != nil {
			return
		}
	}
}
