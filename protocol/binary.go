package protocol

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"
)

// Base64Flaw is a way in which text departs from standard base64, yet still stands for definite bytes.
type Base64Flaw uint8

// The flaws, from the mildest.
const (
	NoFlaw Base64Flaw = iota
	// Wrapped has line breaks, or white space at the ends of its lines.
	Wrapped
	// BadPadding has too few or too many "=".
	BadPadding
	// URLSafe has "-" and "_" for "+" and "/".
	URLSafe
	// DataURI is a whole data: URI.
	DataURI
)

// Binary is the content of an image, of audio or of a blob. It is known to decode.
type Binary struct {
	// Flaw is the worst that its text had.
	Flaw Base64Flaw
	// digits are standard base64 with no padding.
	digits []byte
}

const base64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

var isBase64Digit = func() (set [256]bool) {
	for _, digit := range []byte(base64Digits) {
		set[digit] = true
	}
	return set
}()

// ParseBinary reads the "data" or "blob" of a content block. It copies nothing of standard base64.
// Its error completes the sentence "this is not base64: ".
func ParseBinary(value JSON) (Binary, error) {
	if !value.IsString() {
		return Binary{}, errors.New("it is not a string")
	}
	text := value.TextBytes()
	if scheme := []byte("data:"); len(text) >= len(scheme) && bytes.EqualFold(text[:len(scheme)], scheme) {
		binary, err := parseDataURI(text)
		binary.Flaw = DataURI
		return binary, err
	}
	return parseBase64(text)
}

func parseDataURI(uri []byte) (Binary, error) {
	head, body, found := bytes.Cut(uri, []byte(","))
	content, err := url.PathUnescape(string(body))
	switch {
	case !found || err != nil:
		return Binary{}, errors.New("it is a malformed data: URI")
	case bytes.HasSuffix(bytes.ToLower(head), []byte(";base64")):
		return parseBase64([]byte(content))
	}
	return Binary{digits: base64.RawStdEncoding.AppendEncode(nil, []byte(content))}, nil
}

func parseBase64(text []byte) (Binary, error) {
	body := bytes.TrimRight(text, "= \t\r\n")
	b, padding := Binary{digits: body}, bytes.Count(text[len(body):], []byte("="))
	if len(body)+padding < len(text) {
		b.Flaw = Wrapped
	}
	if firstNonDigit(body) >= 0 {
		if err := b.normalize(body); err != nil {
			return Binary{}, err
		}
	}
	spare := len(b.digits) % 4
	// An encoder leaves the unused bits of its last digit zero. With no padding, nothing else marks the end.
	if spare == 1 || spare > 1 && padding == 0 && bytes.IndexByte([]byte(base64Digits), b.digits[len(b.digits)-1])%(1<<(8-2*spare)) != 0 {
		return Binary{}, errors.New("it ends in the middle of a byte")
	}
	if padding != (4-spare)%4 {
		b.Flaw = max(b.Flaw, BadPadding)
	}
	return b, nil
}

func firstNonDigit(text []byte) int {
	for at, char := range text {
		if !isBase64Digit[char] {
			return at
		}
	}
	return -1
}

// normalize sets the digits from text that has other characters too. A space within a line is
// refused: it may be prose, or a "+" that was lost.
func (b *Binary) normalize(text []byte) error {
	const space = " \t\r\n"
	b.digits = make([]byte, 0, len(text))
	for at := 0; at < len(text); at++ {
		switch char := text[at]; {
		case isBase64Digit[char]:
			b.digits = append(b.digits, char)
		case char == '-':
			b.digits, b.Flaw = append(b.digits, '+'), URLSafe
		case char == '_':
			b.digits, b.Flaw = append(b.digits, '/'), URLSafe
		default:
			end := len(text) - len(bytes.TrimLeft(text[at:], space))
			if end == at || at > 0 && !bytes.ContainsAny(text[at:end], "\r\n") {
				return fmt.Errorf("it has %q at offset %d", text[at:at+1], at)
			}
			at, b.Flaw = end-1, max(b.Flaw, Wrapped)
		}
	}
	return nil
}

// Size returns the count of decoded bytes.
func (b Binary) Size() int64 { return int64(base64.RawStdEncoding.DecodedLen(len(b.digits))) }

// Reader yields the decoded bytes.
func (b Binary) Reader() io.Reader {
	return base64.NewDecoder(base64.RawStdEncoding, bytes.NewReader(b.digits))
}

// Bytes returns the decoded bytes.
func (b Binary) Bytes() []byte {
	data, _ := base64.RawStdEncoding.AppendDecode(nil, b.digits) // ParseBinary has checked them
	return data
}
