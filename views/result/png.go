package result

import (
	"bufio"
	"encoding/binary"
	"io"
)

const pngSignature = "\x89PNG\r\n\x1a\n"

// withoutPNGExtras drops the chunks of a PNG that a preview does not need, and leaves
// any other data as it is. Browsers pass over a damaged colour profile or comment,
// so such images are about, but Go's decoder refuses them.
func withoutPNGExtras(data io.Reader) io.Reader {
	source := bufio.NewReader(data)
	if start, _ := source.Peek(len(pngSignature)); string(start) != pngSignature {
		return source
	}
	return &pngEssentials{source: source, left: int64(len(pngSignature))}
}

type pngEssentials struct {
	source *bufio.Reader
	// left is what remains to be passed on of the current chunk.
	left int64
}

func (r *pngEssentials) Read(into []byte) (int, error) {
	const lengthAndType, checksum = 8, 4
	for r.left == 0 {
		head, err := r.source.Peek(lengthAndType)
		if err != nil {
			return 0, err
		}
		size := lengthAndType + int64(binary.BigEndian.Uint32(head)) + checksum
		// A type that starts in upper case is critical, and tRNS holds the transparency.
		if kind := string(head[4:]); kind[0] < 'a' || kind == "tRNS" {
			r.left = size
		} else if _, err := io.CopyN(io.Discard, r.source, size); err != nil {
			return 0, err
		}
	}
	n, err := r.source.Read(into[:min(int64(len(into)), r.left)])
	r.left -= int64(n)
	return n, err
}
