package result

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"strings"

	// Each registers its format.
	_ "image/gif"
	_ "image/jpeg"
	_ "image/png"

	"github.com/charmbracelet/x/ansi"
	_ "golang.org/x/image/webp"

	"mcploupe/views"
	"mcploupe/views/pager"
)

// The limits of previews. A cell is two pixels high.
const (
	maxPixels     = 36_000_000
	maxPreviews   = 64
	previewWidth  = 96
	previewHeight = 40
)

func (p *payload) imageConfig() (image.Config, string, error) {
	config, format, err := image.DecodeConfig(withoutPNGExtras(p.reader()))
	if errors.Is(err, image.ErrFormat) {
		err = errors.New("this is not PNG, JPEG, GIF or WebP")
	}
	return config, format, err
}

// preview adds a picture that appears once it has been decoded.
func (d *document) preview(file *payload, config image.Config) {
	if pixels := int64(config.Width) * int64(config.Height); pixels > maxPixels || pixels <= 0 {
		d.add(file, noticePart(doubtful, fmt.Sprintf("No preview: only images of 1 to %d million pixels are decoded", maxPixels/1_000_000)))
		return
	}
	if d.previews++; d.previews > maxPreviews {
		d.add(file, noticePart(neutral, fmt.Sprintf("No preview: only the first %d images are decoded", maxPreviews)))
		return
	}
	var picture image.Image
	var failure error
	part := &pager.Lines{Render: func(theme *views.Theme, width int) []string {
		switch {
		case failure != nil:
			return notice(theme, doubtful, "No preview: "+failure.Error(), width)
		case picture == nil:
			return notice(theme, neutral, "Decoding"+theme.Ellipsis, width)
		}
		return drawImage(theme, picture, width)
	}}
	d.add(file, part)
	d.later = append(d.later, func() func() {
		decoded, _, err := image.Decode(withoutPNGExtras(file.reader()))
		if err == nil && decoded.Bounds().Empty() {
			err = errors.New("the image has no pixels")
		}
		if err == nil {
			decoded = resample(decoded, previewWidth, previewHeight)
		}
		return func() {
			picture, failure = decoded, err
			part.Redraw()
		}
	})
}

// resample scales an image to fit a size, averaging a few samples for each pixel so that the cost follows the result.
func resample(source image.Image, maxWidth, maxHeight int) *image.RGBA {
	const samples, mostEnlarged = 4, 4
	bounds := source.Bounds()
	scale := min(float64(maxWidth)/float64(bounds.Dx()), float64(maxHeight)/float64(bounds.Dy()), mostEnlarged)
	if scale > 1 {
		scale = float64(int(scale))
	}
	width, height := max(int(float64(bounds.Dx())*scale), 1), max(int(float64(bounds.Dy())*scale), 1)
	out := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			var red, green, blue, alpha uint32
			for i := range samples * samples {
				r, g, b, a := source.At(
					bounds.Min.X+(x*samples+i%samples)*bounds.Dx()/(width*samples),
					bounds.Min.Y+(y*samples+i/samples)*bounds.Dy()/(height*samples)).RGBA()
				red, green, blue, alpha = red+r, green+g, blue+b, alpha+a
			}
			mean := func(sum uint32) uint8 { return uint8(sum / (samples * samples) >> 8) }
			out.SetRGBA(x, y, color.RGBA{R: mean(red), G: mean(green), B: mean(blue), A: mean(alpha)})
		}
	}
	return out
}

func drawImage(theme *views.Theme, picture image.Image, width int) []string {
	if picture.Bounds().Dx() > width {
		picture = resample(picture, width, previewHeight)
	}
	var lines []string
	for y := 0; y < picture.Bounds().Dy(); y += 2 {
		var line strings.Builder
		for x := range picture.Bounds().Dx() {
			line.WriteString(cell(theme, opaque(picture.At(x, y)), opaque(picture.At(x, y+1))))
		}
		lines = append(lines, line.String())
	}
	return lines
}

// opaque returns a pixel's colour, or nil if it is mostly transparent.
func opaque(pixel color.Color) color.Color {
	r, g, b, a := pixel.RGBA()
	if a < 0x8000 {
		return nil
	}
	return ansi.RGBColor{R: uint8(r * 0xff / a), G: uint8(g * 0xff / a), B: uint8(b * 0xff / a)}
}

// cell draws two pixels, one above the other: in a half block, as a coloured space in ASCII, or as a shade without colour.
func cell(theme *views.Theme, top, bottom color.Color) string {
	const shades, upperHalf, lowerHalf = ".:-=+*#%@", "▀", "▄"
	style, glyph, either := ansi.Style{}, " ", top
	if top == nil {
		either = bottom
	}
	switch {
	case either == nil:
		return " "
	case !theme.Colour:
		light, _, _, _ := color.Gray16Model.Convert(either).RGBA()
		return string(shades[int(light)*len(shades)>>16])
	case theme.ASCII:
		style = style.BackgroundColor(either)
	case top == nil:
		style, glyph = style.ForegroundColor(bottom), lowerHalf
	case bottom == nil:
		style, glyph = style.ForegroundColor(top), upperHalf
	default:
		style, glyph = style.ForegroundColor(top).BackgroundColor(bottom), upperHalf
	}
	return style.Styled(glyph)
}
