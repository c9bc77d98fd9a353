package transport

import (
	"bufio"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

const (
	maxEncodings = 4
	// maxZstdWindow bounds a decoder's memory, as the zstd program does.
	maxZstdWindow = 128 << 20
)

var decoders = map[string]func(io.Reader) (io.Reader, error){
	"gzip":    openGzip,
	"x-gzip":  openGzip,
	"deflate": openDeflate,
	"br":      func(r io.Reader) (io.Reader, error) { return brotli.NewReader(r), nil },
	"zstd": func(r io.Reader) (io.Reader, error) {
		// With a concurrency of 1 it starts no goroutine, so it needs no closing.
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	},
}

func openGzip(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }

// openDeflate also reads the bare stream that some servers send in place of zlib's format.
func openDeflate(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	if head, err := buffered.Peek(2); err == nil && head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0 {
		return zlib.NewReader(buffered)
	}
	return flate.NewReader(buffered), nil
}

// Encodings returns the content codings of a body, in the order in which they were applied.
func Encodings(header http.Header) (names []string) {
	for _, line := range header["Content-Encoding"] {
		for name := range strings.SplitSeq(line, ",") {
			if name = strings.ToLower(strings.TrimSpace(name)); name != "" && name != "identity" {
				names = append(names, name)
			}
		}
	}
	return names
}

// EncodingError says that a body could not be decoded.
type EncodingError struct {
	Encodings []string
	Err       error
}

func (e *EncodingError) Error() string {
	return fmt.Sprintf("the response has Content-Encoding %q, which cannot be decoded: %v", excerpt([]byte(strings.Join(e.Encodings, ", ")), 100), e.Err)
}

// Advice says what to try.
func (e *EncodingError) Advice() string { return adviceOnEncodings }

const adviceOnEncodings = "Check how the server, or a proxy before it, compresses replies. -H 'Accept-Encoding: identity' asks it not to."

// Decode returns a reader of a body with its encodings undone, which yields data as soon as it has come and reads
// nothing before its first Read. Its errors are those of body, or else an *EncodingError.
func Decode(encodings []string, body io.Reader) io.Reader {
	return &decoder{encodings: encodings, source: sourceReader{Reader: body}}
}

type decoder struct {
	encodings []string
	source    sourceReader
	decoded   io.Reader
	err       error
}

// sourceReader keeps the error of a body itself, to tell it from a decoder's.
type sourceReader struct {
	io.Reader
	err error
}

func (s *sourceReader) Read(buffer []byte) (int, error) {
	n, err := s.Reader.Read(buffer)
	if !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}

func (d *decoder) Read(buffer []byte) (n int, err error) {
	if d.err != nil {
		return 0, d.err
	}
	if d.decoded == nil {
		d.decoded, err = d.open()
	}
	if err == nil {
		n, err = d.decoded.Read(buffer)
	}
	switch {
	case err == nil || errors.Is(err, io.EOF):
		d.err = err
	case d.source.err != nil:
		d.err = d.source.err
	default:
		d.err = &EncodingError{d.encodings, err}
	}
	return n, d.err
}

func (d *decoder) open() (io.Reader, error) {
	source := bufio.NewReader(&d.source)
	if _, err := source.Peek(1); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(d.encodings, func(name string) bool { return decoders[name] == nil }) {
		// Servers put such things as "UTF-8" and "none" here, which other clients pass over.
		if sniffMedia(source) != "" {
			return source, nil
		}
		return nil, errors.New("only gzip, deflate, br and zstd are known")
	}
	if len(d.encodings) > maxEncodings {
		return nil, fmt.Errorf("the limit is %d encodings", maxEncodings)
	}
	var reader io.Reader = source
	for _, name := range slices.Backward(d.encodings) {
		var err error
		if reader, err = decoders[name](reader); err != nil {
			return nil, err
		}
	}
	return reader, nil
}

// DecodeBody has a response's body decoded as it is read. The headers stay as they came.
func DecodeBody(response *http.Response) {
	if encodings := Encodings(response.Header); encodings != nil && response.ContentLength != 0 {
		response.Body, response.ContentLength = readCloser{Decode(encodings, response.Body), response.Body}, -1
	}
}

type readCloser struct {
	io.Reader
	io.Closer
}

func isUndecodable(err error) bool {
	_, undecodable := errors.AsType[*EncodingError](err)
	return undecodable
}
