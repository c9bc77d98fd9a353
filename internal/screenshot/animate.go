package main

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"maps"
	"slices"
	"time"
)

const (
	// maxAnimation is the size in bytes past which the README would load slowly.
	maxAnimation = 1_500_000
	// unchanged is the palette's index for a pixel that the frame before shows through.
	unchanged = 0
)

// animate writes a GIF in which each frame holds only the pixels that changed.
func animate(out *bytes.Buffer, painter *painter, captures []capture) error {
	var animation gif.GIF
	var before *image.RGBA
	for _, c := range captures {
		picture := painter.paint(c.styled)
		animation.Image = append(animation.Image, difference(before, picture))
		animation.Delay = append(animation.Delay, int(c.hold/(10*time.Millisecond)))
		animation.Disposal = append(animation.Disposal, gif.DisposalNone)
		before = picture
	}
	if err := gif.EncodeAll(out, &animation); err != nil {
		return err
	}
	if out.Len() > maxAnimation {
		return fmt.Errorf("it takes %d bytes, and may take %d: shorten its script", out.Len(), maxAnimation)
	}
	return nil
}

// difference returns the frame that turns one picture, or nil, into the next.
func difference(before, after *image.RGBA) *image.Paletted {
	changed := map[color.RGBA][]image.Point{}
	area := image.Rect(0, 0, 1, 1) // a frame may not be empty
	for y := range after.Bounds().Dy() {
		for x := range after.Bounds().Dx() {
			if colour := after.RGBAAt(x, y); before == nil || before.RGBAAt(x, y) != colour {
				changed[colour] = append(changed[colour], image.Pt(x, y))
				area = area.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	opaque := paletteFor(changed)
	frame := image.NewPaletted(area, slices.Insert(slices.Clone(opaque), unchanged, color.Color(color.Transparent)))
	for colour, points := range changed {
		index := uint8(opaque.Index(colour) + 1)
		for _, point := range points {
			frame.SetColorIndex(point.X, point.Y, index)
		}
	}
	return frame
}

// paletteFor takes the commonest colours, but none that is close to one already taken.
// That keeps text and backgrounds exact, and leaves room for the edges of rare text.
func paletteFor(pixels map[color.RGBA][]image.Point) (palette color.Palette) {
	const size, minDistance = 255, 10
	commonestFirst := func(a, b color.RGBA) int {
		return cmp.Or(len(pixels[b])-len(pixels[a]), slices.Compare([]uint8{a.R, a.G, a.B}, []uint8{b.R, b.G, b.B}))
	}
	for _, colour := range slices.SortedFunc(maps.Keys(pixels), commonestFirst) {
		if len(palette) == 0 || len(palette) < size && distance(colour, palette.Convert(colour).(color.RGBA)) >= minDistance {
			palette = append(palette, colour)
		}
	}
	return palette
}

func distance(a, b color.RGBA) uint8 {
	apart := func(x, y uint8) uint8 { return max(x, y) - min(x, y) }
	return max(apart(a.R, b.R), apart(a.G, b.G), apart(a.B, b.B))
}
