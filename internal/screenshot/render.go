package main

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/image/draw"
)

const renderer = "github.com/charmbracelet/freeze@v0.2.2"

// render draws a styled screen as a PNG, using a scratch folder.
func render(styled, scratch, path string) error {
	// freeze ignores the codes that set one colour back to its default, so spell its defaults out.
	const ink, paper = "38;2;196;196;196", "48;2;23;23;23"
	styled = strings.NewReplacer("[39m", "["+ink+"m", "[39;", "["+ink+";", "[49m", "["+paper+"m", ";49m", ";"+paper+"m").Replace(styled)
	text, large := filepath.Join(scratch, "screen.ansi"), filepath.Join(scratch, "screen.png")
	if err := os.WriteFile(text, []byte(styled), 0o600); err != nil {
		return err
	}
	freeze := exec.Command("go", "run", renderer, text, "--language", "ansi", "--padding", "16", "--output", large)
	freeze.Stderr = os.Stderr
	if err := freeze.Run(); err != nil {
		return err
	}
	return shrink(large, path)
}

// shrink saves a picture at a size that suits a page: freeze draws at four times the scale.
func shrink(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	large, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return err
	}
	small := image.NewRGBA(image.Rect(0, 0, large.Bounds().Dx()/3, large.Bounds().Dy()/3))
	draw.CatmullRom.Scale(small, small.Bounds(), large, large.Bounds(), draw.Src, nil)
	var encoded bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&encoded, small); err != nil {
		return err
	}
	return os.WriteFile(to, encoded.Bytes(), 0o644)
}
