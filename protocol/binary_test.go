package protocol

import (
	"bytes"
	"encoding/base64"
	"io"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEverySpellingOfBinaryContentGivesItsBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOfN(rapid.Byte(), 0, 40).Draw(t, "data")
		standard := base64.StdEncoding.EncodeToString(data)
		for _, text := range []string{
			standard, standard + "=", " " + standard + "\n",
			base64.RawStdEncoding.EncodeToString(data), base64.URLEncoding.EncodeToString(data), base64.RawURLEncoding.EncodeToString(data),
			regexp.MustCompile(`.{7}`).ReplaceAllString(standard, "$0 \r\n\t"),
			"data:image/png;base64," + standard, "DATA:;charset=x;BASE64," + url.QueryEscape(standard), "data:image/svg+xml," + url.PathEscape(string(data)),
		} {
			binary, err := ParseBinary(String(text))
			streamed, _ := io.ReadAll(binary.Reader())
			if err != nil || !bytes.Equal(binary.Bytes(), data) || !bytes.Equal(streamed, data) || binary.Size() != int64(len(data)) {
				t.Fatalf("%q gave %x, %v", text, binary.Bytes(), err)
			}
			if (binary.Flaw == NoFlaw) != (text == standard) {
				t.Fatalf("%q has the flaw %d", text, binary.Flaw)
			}
		}
	})
}

func TestTextThatStandsForNoDefiniteBytesIsRefused(t *testing.T) {
	for value, want := range map[string]string{
		`"no image today"`: `" " at offset 2`, `"QQ==QQ=="`: `"=" at offset 2`, `"QUJD..."`: `"." at offset 4`, `"b'QUJD'"`: "offset 1",
		`"QUJDR"`: "middle of a byte", `"QUJDRE"`: "middle of a byte", `"QUJDREV"`: "middle of a byte", `"QUJDR==="`: "middle of a byte",
		`"data:image/png;base64"`: "malformed", `"data:;base64,!"`: `"!"`, `[137,80]`: "not a string", ``: "not a string",
	} {
		if _, err := ParseBinary(JSON(value)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", value, err, want)
		}
	}
}
