package csvio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxRowBytes = 1 << 20
	bufferBytes = 256 << 10
)

var errLongRow = errors.New("the row is longer than the limit of 1 MiB: look there for a quote that is never closed, or check that this is a CSV file")

// text is a file as UTF-8 with LF line ends. It stops a row from growing without limit.
type text struct {
	source   io.Reader
	afterCR  bool
	length   int64 // Of what has been returned.
	last     byte
	rowStart int64 // The reader of rows keeps this up to date.
}

func openText(file io.Reader) (*text, error) {
	buffered := bufio.NewReaderSize(file, bufferBytes)
	file = buffered
	switch magic, _ := buffered.Peek(4); { // An error comes up again on the next read.
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("damaged gzip data: %w", err)
		}
		file = unzipped
	case string(magic) == "PK\x03\x04" || string(magic) == "\xd0\xcf\x11\xe0":
		return nil, errors.New("this is a workbook or a zip archive: save or unpack it as CSV")
	}
	return &text{source: transform.NewReader(file, unicode.BOMOverride(transform.Nop))}, nil
}

func (t *text) Read(p []byte) (int, error) {
	if t.length-t.rowStart > maxRowBytes+bufferBytes {
		return 0, errLongRow
	}
	n, err := t.source.Read(p)
	if t.afterCR || bytes.IndexByte(p[:n], '\r') >= 0 {
		n = t.replaceCR(p[:n])
	}
	if n > 0 {
		t.length, t.last = t.length+int64(n), p[n-1]
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the gzip data is cut off: copy the file again")
	}
	return n, err
}

// replaceCR turns CRLF and a lone CR into LF, and returns the new length.
func (t *text) replaceCR(p []byte) (n int) {
	for _, b := range p {
		secondHalf := t.afterCR && b == '\n'
		if t.afterCR = b == '\r'; t.afterCR {
			b = '\n'
		}
		if !secondHalf {
			p[n] = b
			n++
		}
	}
	return n
}
