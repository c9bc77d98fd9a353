package views

import (
	"fmt"
	"image"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	tea "charm.land/bubbletea/v2"
)

// A widget does not know where on the screen it is, so each row of a picture is blank cells between two marks that take no room.
// The marks move and are cut with the lines around them, and the root model finds them in the finished frame.
// No peer can forge one, since its text never holds an escape.
const markStart, markFormat, markEnd = "\x1b_", "picture %d %d %d %d", "\x1b\\"

// pictures finds a Picture by the number in its marks, for as long as a widget holds it.
var pictures struct {
	byNumber sync.Map
	last     atomic.Int64
}

// Picture is an image that Bubble Tea draws as well as the terminal allows.
type Picture struct {
	image  image.Image
	number int64
}

// NewPicture returns the picture of an image, which must not change.
func NewPicture(source image.Image) *Picture {
	p := &Picture{source, pictures.last.Add(1)}
	pictures.byNumber.Store(p.number, weak.Make(p))
	runtime.AddCleanup(p, func(number int64) { pictures.byNumber.Delete(number) }, p.number)
	return p
}

// Lines returns the lines that show the picture in a box of cells.
func (p *Picture) Lines(columns, rows int) []string {
	lines := make([]string, rows)
	for row := range lines {
		mark := markStart + fmt.Sprintf(markFormat, p.number, columns, rows, row) + markEnd
		lines[row] = mark + Spaces(columns) + mark
	}
	return lines
}

// HasPicture reports whether a line holds a row of a picture.
func HasPicture(line string) bool { return strings.Contains(line, markStart) }

// TakePictures removes the marks from lines that start at a cell of the screen, and returns the images for a tea.View,
// each clipped to those of its cells that are left in the lines.
func TakePictures(lines []string, left, top int) (images []tea.Image) {
	for y, line := range lines {
		for HasPicture(line) {
			before, rest, _ := strings.Cut(line, markStart)
			label, rest, _ := strings.Cut(rest, markEnd)
			cells, after, _ := strings.Cut(rest, markStart+label+markEnd)
			line = before + cells + after
			x := left + Width(before)
			images = addRow(images, label, image.Rect(x, top+y, x+Width(cells), top+y+1))
		}
		lines[y] = line
	}
	return images
}

// addRow adds the cells of one row to the clip of its image, or else adds the image.
func addRow(images []tea.Image, label string, cells image.Rectangle) []tea.Image {
	var number int64
	var columns, rows, row int
	if _, err := fmt.Sscanf(label, markFormat, &number, &columns, &rows, &row); err != nil {
		return images
	}
	held, _ := pictures.byNumber.Load(number)
	pointer, _ := held.(weak.Pointer[Picture])
	picture := pointer.Value()
	if picture == nil {
		return images
	}
	placed := tea.Image{Image: picture.image, Key: fmt.Sprint(number), X: cells.Min.X, Y: cells.Min.Y - row, Width: columns, Height: rows, Clip: &cells}
	known := slices.IndexFunc(images, func(other tea.Image) bool {
		return other.Key == placed.Key && other.X == placed.X && other.Y == placed.Y
	})
	if known < 0 {
		return append(images, placed)
	}
	images[known].Clip = new(images[known].Clip.Union(cells))
	return images
}

// CutOut returns the parts of clipped images that lie outside an area, as for a dialog over them.
func CutOut(images []tea.Image, area Rect) (parts []tea.Image) {
	hole := image.Rect(area.X, area.Y, area.X+area.Width, area.Y+area.Height)
	for _, whole := range images {
		clip := *whole.Clip
		gap := hole.Intersect(clip)
		if gap.Empty() {
			parts = append(parts, whole)
			continue
		}
		for _, side := range []image.Rectangle{
			image.Rect(clip.Min.X, clip.Min.Y, clip.Max.X, gap.Min.Y), image.Rect(clip.Min.X, gap.Max.Y, clip.Max.X, clip.Max.Y),
			image.Rect(clip.Min.X, gap.Min.Y, gap.Min.X, gap.Max.Y), image.Rect(gap.Max.X, gap.Min.Y, clip.Max.X, gap.Max.Y),
		} {
			if !side.Empty() {
				whole.Clip = &side
				parts = append(parts, whole)
			}
		}
	}
	return parts
}
