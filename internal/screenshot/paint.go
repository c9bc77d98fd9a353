package main

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"maps"
	"slices"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/go-fonts/dejavu/dejavusans"
	"github.com/go-fonts/dejavu/dejavusansmono"
	"github.com/go-fonts/dejavu/dejavusansmonobold"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// Sizes in pixels. At this font size a glyph fills its cell, so that borders join.
const (
	fontSize              = 20
	cellWidth, cellHeight = 12, 23
	baseline, margin      = 18, 16
)

var (
	defaultForeground color.Color = color.RGBA{196, 196, 196, 255}
	defaultBackground color.Color = color.RGBA{23, 23, 23, 255}
)

// painter draws screens as a terminal would.
type painter struct {
	regular, bold, fallback font.Face
	// missing holds the characters that no font has.
	missing map[rune]bool
}

func newPainter() (*painter, error) {
	var faults []error
	load := func(data []byte) font.Face {
		parsed, err := opentype.Parse(data)
		if err != nil {
			faults = append(faults, err)
			return nil
		}
		face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: fontSize, DPI: 72})
		faults = append(faults, err)
		return face
	}
	p := &painter{load(dejavusansmono.TTF), load(dejavusansmonobold.TTF), load(dejavusans.TTF), map[rune]bool{}}
	return p, errors.Join(faults...)
}

// err reports whether any picture lacks a character.
func (p *painter) err() error {
	if len(p.missing) > 0 {
		return fmt.Errorf("no font has %q", slices.Sorted(maps.Keys(p.missing)))
	}
	return nil
}

func (p *painter) paint(styled string) *image.RGBA {
	cells := uv.NewScreenBuffer(columns, rows)
	uv.NewStyledString(styled).Draw(cells, cells.Bounds())
	picture := image.NewRGBA(image.Rect(0, 0, columns*cellWidth+2*margin, rows*cellHeight+2*margin))
	fill(picture, picture.Bounds(), defaultBackground)
	for y := range rows {
		for x := range columns {
			if cell := cells.CellAt(x, y); cell != nil && cell.Width > 0 {
				box := image.Rect(0, 0, cell.Width*cellWidth, cellHeight).Add(image.Pt(margin+x*cellWidth, margin+y*cellHeight))
				p.paintCell(picture.SubImage(box).(*image.RGBA), cell)
			}
		}
	}
	return picture
}

func (p *painter) paintCell(area *image.RGBA, cell *uv.Cell) {
	box, style := area.Bounds(), cell.Style
	foreground, background := cmp.Or(style.Fg, defaultForeground), cmp.Or(style.Bg, defaultBackground)
	if style.Attrs&uv.AttrReverse != 0 {
		foreground, background = background, foreground
	}
	fill(area, box, background)
	if style.Underline != uv.UnderlineNone {
		fill(area, image.Rect(box.Min.X, box.Min.Y+baseline+2, box.Max.X, box.Min.Y+baseline+3), foreground)
	}
	for _, character := range cell.Content {
		faces := []font.Face{p.regular, p.fallback}
		if style.Attrs&uv.AttrBold != 0 {
			faces = slices.Insert(faces, 0, p.bold)
		}
		at := slices.IndexFunc(faces, func(face font.Face) bool {
			_, has := face.GlyphAdvance(character)
			return has
		})
		if at < 0 {
			p.missing[character] = true
			continue
		}
		pen := font.Drawer{Dst: area, Src: image.NewUniform(foreground), Face: faces[at], Dot: fixed.P(box.Min.X, box.Min.Y+baseline)}
		pen.DrawString(string(character))
	}
}

func fill(picture *image.RGBA, box image.Rectangle, colour color.Color) {
	draw.Draw(picture, box, image.NewUniform(colour), image.Point{}, draw.Src)
}
