package demo

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"

	"mcploupe/protocol"
)

func dataIcon(mimeType string, data []byte, size string) protocol.JSON {
	return fill(`{"src":%s,"mimeType":%s,"sizes":[%s]}`,
		quote("data:"+mimeType+";base64,"+base64.StdEncoding.EncodeToString(data)), quote(mimeType), quote(size))
}

func svgIcon() protocol.JSON {
	return dataIcon("image/svg+xml", []byte(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8"><circle cx="4" cy="4" r="3"/></svg>`), "any")
}

func pngIcon() protocol.JSON { return dataIcon("image/png", barChart(16, 16, []int{1, 2, 3}), "16x16") }

func hostedIcon(format string) protocol.JSON {
	return fill(`{"src":%s,"mimeType":%s,"sizes":["48x48"],"theme":"dark"}`,
		quote("https://example.com/icons/orders."+format), quote("image/"+format))
}

// barChart draws one bar for each value, as a PNG.
func barChart(width, height int, values []int) []byte {
	palette := color.Palette{
		color.RGBA{0x1e, 0x22, 0x2e, 0xff}, // the background
		color.RGBA{0x5e, 0xa1, 0xf7, 0xff}, color.RGBA{0x4f, 0xd1, 0xa5, 0xff},
		color.RGBA{0xf7, 0xc2, 0x5e, 0xff}, color.RGBA{0xf0, 0x78, 0x92, 0xff},
	}
	canvas := image.NewPaletted(image.Rect(0, 0, width, height), palette)
	highest := 1
	for _, value := range values {
		highest = max(highest, value)
	}
	margin := height / 12
	slot := (width - 2*margin) / max(len(values), 1)
	for i, value := range values {
		left, top := margin+i*slot, height-margin-(height-2*margin)*value/highest
		bar := image.Rect(left+slot/8, top, left+slot-max(slot/8, 1), height-margin)
		draw.Draw(canvas, bar, image.NewUniform(palette[1+i%(len(palette)-1)]), image.Point{}, draw.Src)
	}
	var out bytes.Buffer
	_ = png.Encode(&out, canvas) // a buffer takes every write
	return out.Bytes()
}

// chime is a quarter of a second of a fading tone, as an 8-bit mono WAV file.
func chime() []byte {
	const rate, samples, pitch = 8000, 2000, 880
	le := binary.LittleEndian
	wav := le.AppendUint32([]byte("RIFF"), 36+samples)
	wav = le.AppendUint32(append(wav, "WAVEfmt "...), 16)
	wav = le.AppendUint16(le.AppendUint16(wav, 1), 1)       // PCM, one channel
	wav = le.AppendUint32(le.AppendUint32(wav, rate), rate) // samples and bytes a second
	wav = le.AppendUint16(le.AppendUint16(wav, 1), 8)       // bytes and bits a sample
	wav = le.AppendUint32(append(wav, "data"...), samples)
	for i := range samples {
		fade := 1 - float64(i)/samples
		wav = append(wav, byte(128+100*fade*math.Sin(2*math.Pi*pitch*float64(i)/rate)))
	}
	return wav
}
