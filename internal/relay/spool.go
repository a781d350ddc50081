package relay

import (
	"bufio"
	"bytes"
	"io"
	"iter"
	"os"

	"toolfit/internal/support/jsonspan"
)

const (
	// spoolMemory is how much a spool holds before it writes to its file.
	spoolMemory = 1 << 20
	// endSize is how much is kept of each end of a message that is too long.
	endSize = 300
)

// A spool collects what may be too large for memory, in a file with no name. If the
// disk refuses, it stays in memory after all, since a call's result must not be lost.
type spool struct {
	disk  *disk
	limit int // past which only the two ends are kept

	file     *os.File
	refused  bool
	inFile   int
	inMemory []byte // what comes after that
	size     int
	ends     ends
}

// ends may tell what a message that was too long was about.
type ends struct{ head, tail []byte }

// Write never fails.
func (s *spool) Write(p []byte) (int, error) {
	s.size += len(p)
	s.ends.head = append(s.ends.head, p[:min(len(p), endSize-len(s.ends.head))]...)
	s.ends.tail = append(s.ends.tail, p[max(0, len(p)-endSize):]...)
	s.ends.tail = s.ends.tail[max(0, len(s.ends.tail)-endSize):]
	if s.tooLong() {
		return len(p), nil
	}

	s.inMemory = append(s.inMemory, p...)
	if len(s.inMemory) > spoolMemory && !s.refused {
		s.refused = s.flush() != nil
	}
	return len(p), nil
}

func (s *spool) flush() (err error) {
	if s.file == nil {
		if s.file, err = s.disk.nameless(); err != nil {
			return err
		}
	}
	if _, err := s.file.Write(s.inMemory); err != nil {
		return err
	}

	s.inFile += len(s.inMemory)
	s.inMemory = s.inMemory[:0]
	return nil
}

func (s *spool) tooLong() bool { return s.size > s.limit }

// ReadAt implements io.ReaderAt.
func (s *spool) ReadAt(p []byte, offset int64) (n int, err error) {
	if fromFile := min(len(p), s.inFile-int(offset)); fromFile > 0 {
		if n, err = s.file.ReadAt(p[:fromFile], offset); err != nil || n == len(p) {
			return n, err
		}
	}
	more, err := bytes.NewReader(s.inMemory).ReadAt(p[n:], offset+int64(n-s.inFile))
	return n + more, err
}

// since returns what was written after the spool had some size. It holds until reset.
func (s *spool) since(start int) jsonspan.Value {
	return jsonspan.In(s, int64(start), int64(s.size-start))
}

// reset empties the spool, and frees its file.
func (s *spool) reset() {
	if s.file != nil {
		s.file.Close()
	}
	*s = spool{disk: s.disk, limit: s.limit}
}

// spoolLines yields each line of a stream that is not empty, without its line break, in the same spool.
func spoolLines(stream io.Reader, line *spool) iter.Seq[*spool] {
	const bufferSize = 64 << 10

	return func(yield func(*spool) bool) {
		defer line.reset()
		reader := bufio.NewReaderSize(stream, bufferSize)
		for {
			piece, goesOn, err := reader.ReadLine()
			_, _ = line.Write(piece)
			if goesOn {
				continue
			}

			if line.size > 0 && !yield(line) || err != nil {
				return
			}
			line.reset()
		}
	}
}

// withoutLineBreaks drops them from what is written. In JSON they stand only between values.
type withoutLineBreaks struct{ io.Writer }

func (w withoutLineBreaks) Write(p []byte) (int, error) {
	for piece := range bytes.FieldsFuncSeq(p, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if _, err := w.Writer.Write(piece); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}
