package e2e

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/png"
	"regexp"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// stripes is how many vertical black lines the test image has: more than its box has cells.
const stripes = 150

// openStripes shows a result that is a striped image and then many lines.
func openStripes(t *testing.T, env ...string) *screen {
	picture := image.NewGray(image.Rect(0, 0, 2*stripes, 100))
	for i := range picture.Pix {
		picture.Pix[i] = uint8(i % 2 * 255)
	}
	var encoded bytes.Buffer
	must(t, png.Encode(&encoded, picture))
	server := script.New(protocol.Rev20251125).Tools(plainTool).On("tools/call", script.Result(
		`{"content":[{"type":"image","mimeType":"image/png","data":"`+base64.StdEncoding.EncodeToString(encoded.Bytes())+`"},`+
			`{"type":"text","text":"`+strings.Repeat(`filler\n`, 60)+`the end"}]}`))
	u := newUser(t)
	u.Env = append(u.Env, env...)
	return u.Open(target(server.Command(t))...).WaitFor("plain").Press("enter", "enter").WaitFor("300x100")
}

func TestAnImageReachesATerminalWithGraphicsAtFullResolution(t *testing.T) {
	for env, pattern := range map[string]string{
		"TERM_PROGRAM=iTerm.app": `\x1b\]1337;File=[^:]*:([^\a\x1b]+)[\a\x1b]`,
		"TERM=xterm-kitty":       `\x1b_G(?:[^;\x1b]*a=T[^;\x1b]*|(?:q=2,)?m=[01]);([^\x1b]+)\x1b`,
	} {
		t.Run(env, func(t *testing.T) {
			s := openStripes(t, env)
			var sent image.Image
			eventually(t, "a whole image in the output", func() bool {
				var data []byte
				for _, chunk := range regexp.MustCompile(pattern).FindAllStringSubmatch(s.Output(), -1) {
					data, _ = base64.StdEncoding.AppendDecode(data, []byte(chunk[1]))
				}
				var err error
				sent, err = png.Decode(bytes.NewReader(data))
				return err == nil
			})
			found, previous := 0, color.Color(nil)
			for x := range sent.Bounds().Dx() {
				pixel := color.NRGBAModel.Convert(sent.At(x, sent.Bounds().Dy()/2))
				if pixel != previous && pixel == (color.NRGBA{A: 255}) {
					found++
				}
				previous = pixel
			}
			if found != stripes || strings.Contains(s.Screen(), "▀") || strings.Contains(s.Output(), "\x1b_picture") {
				t.Errorf("%d of %d stripes in an image of %v", found, stripes, sent.Bounds().Size())
			}
		})
	}
}

func TestAnImageInHalfBlocksIsClippedByScrollingDialogsAndOtherPanes(t *testing.T) {
	s := openStripes(t).WaitFor("▀▀▀▀", "filler")
	whole := strings.Count(s.Screen(), "▀")
	partly := func(screen string) bool {
		return strings.Contains(screen, "▀") && strings.Count(screen, "▀") < whole
	}

	s.Press("o").WaitFor("to a file", "image.png").WaitUntil("the image around the dialog", partly)
	s.Press("esc").WaitUntil("the whole image", func(screen string) bool { return strings.Count(screen, "▀") == whole })
	s.Scroll("filler", 1).WaitGone("300x100").WaitUntil("the lower part of the image", partly).WaitFor("rendered │ json │ diff")
	s.Press("G").WaitFor("the end").WaitGone("▀")
	s.Press("g").WaitFor("▀").Press("7").WaitGone("▀")
}
