package result

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"

	// Each registers its format.
	_ "image/gif"
	_ "image/jpeg"
	_ "image/png"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp"

	"mcploupe/views"
	"mcploupe/views/pager"
)

// The limits of previews.
const (
	maxPixels   = 36_000_000
	maxPreviews = 64
	// An image is scaled down to keptPixels. Once a document holds keptInAll, and within a conversation, that is keptSmall.
	keptPixels, keptInAll, keptSmall = 4_000_000, 16_000_000, 250_000
	// leastRows is the height that a picture may take however short the viewer is, and embeddedRows its height in a conversation.
	leastRows, embeddedRows = 8, 12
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
	if len(d.pictures) == maxPreviews {
		d.add(file, noticePart(neutral, fmt.Sprintf("No preview: only the first %d images are decoded", maxPreviews)))
		return
	}
	keep := keptPixels
	if d.passive || d.pixels >= keptInAll {
		keep = keptSmall
	}
	d.pixels += min(config.Width*config.Height, keep)
	var pixels image.Image
	var picture *views.Picture
	var failure error
	part := &pager.Lines{Render: func(theme *views.Theme, width int) []string {
		switch {
		case failure != nil:
			return notice(theme, doubtful, "No preview: "+failure.Error(), width)
		case picture == nil:
			return notice(theme, neutral, "Decoding"+theme.Ellipsis, width)
		}
		columns, rows := boxFor(pixels.Bounds().Size(), width, max(d.pictureRows, leastRows))
		if !theme.Colour || theme.ASCII {
			return shade(pixels, columns, rows)
		}
		return picture.Lines(columns, rows)
	}}
	d.add(file, part)
	d.pictures = append(d.pictures, part)
	d.later = append(d.later, func() func() {
		decoded, err := file.decodeImage(keep)
		return func() {
			pixels, picture, failure = decoded, views.NewPicture(decoded), err
			part.Redraw()
		}
	})
}

// fitPictures sets the most rows that a picture takes.
func (d *document) fitPictures(rows int) {
	if rows == d.pictureRows {
		return
	}
	d.pictureRows = rows
	for _, part := range d.pictures {
		part.Redraw()
	}
}

// decodeImage returns the image, scaled down to about so many pixels if it has more.
func (p *payload) decodeImage(most int) (image.Image, error) {
	decoded, _, err := image.Decode(withoutPNGExtras(p.reader()))
	if err != nil {
		return nil, err
	}
	size := decoded.Bounds().Size()
	switch pixels := size.X * size.Y; {
	case pixels == 0:
		return nil, errors.New("the image has no pixels")
	case pixels > most:
		scale := math.Sqrt(float64(most) / float64(pixels))
		return scaled(decoded, int(float64(size.X)*scale), int(float64(size.Y)*scale)), nil
	}
	return decoded, nil
}

func scaled(source image.Image, width, height int) *image.RGBA {
	out := image.NewRGBA(image.Rect(0, 0, max(width, 1), max(height, 1)))
	draw.ApproxBiLinear.Scale(out, out.Bounds(), source, source.Bounds(), draw.Src, nil)
	return out
}

// boxFor returns the cells that an image fills. A cell is about twice as high as wide.
func boxFor(size image.Point, maxColumns, maxRows int) (columns, rows int) {
	const mostColumnsPerPixel = 4
	width, height := float64(size.X), float64(size.Y)/2
	scale := min(float64(maxColumns)/width, float64(maxRows)/height, mostColumnsPerPixel)
	return max(int(math.Round(width*scale)), 1), max(int(math.Round(height*scale)), 1)
}

// shade draws an image in ASCII characters, where Bubble Tea's coloured half blocks are not allowed.
func shade(source image.Image, columns, rows int) []string {
	const shades = ".:-=+*#%@"
	cells, lines := scaled(source, columns, rows), make([]string, rows)
	for y := range lines {
		line := []byte(views.Spaces(columns))
		for x := range line {
			if pixel := cells.RGBAAt(x, y); pixel.A >= 0x80 {
				light, _, _, _ := color.Gray16Model.Convert(pixel).RGBA()
				line[x] = shades[int(light)*len(shades)>>16]
			}
		}
		lines[y] = string(line)
	}
	return lines
}
