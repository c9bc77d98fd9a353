package config

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"mcploupe/internal/atomicfile"
)

// Limits of the history. Past the last two, the entries that were used longest ago go.
const (
	MaxHistoryValue = 1 << 20
	maxHistoryCount = 2000
	maxHistorySize  = 64 << 20
)

// Mask replaces the secrets in a JSON value with placeholders. It must not change its argument.
type Mask func([]byte) []byte

// History remembers small values for one server between runs. Each value is a
// file of its own that is replaced whole, so several processes need no lock, and
// damage costs one value.
type History struct {
	store    store
	identity string
}

// OpenHistory returns the history of the server with an identity, which may be
// any text and is stored only as a hash. It touches no file.
func OpenHistory(folders Folders, identity string, mask Mask) *History {
	return &History{store{under(folders.State, "history"), maxHistoryCount, mask}, identity}
}

// Get returns the masked value of a key, or nil if it is missing or damaged.
func (h *History) Get(key string) []byte {
	path := h.store.path(h.identity, key)
	value := readStored(path)
	if value != nil {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // only the order of pruning depends on it
	}
	return value
}

// Put stores a value with its secrets masked. An empty value removes the key.
func (h *History) Put(key string, value []byte) error {
	return h.store.write(h.store.path(h.identity, key), value)
}

// store is a bounded folder of values.
type store struct {
	dir   string
	limit int
	mask  Mask
}

func (s store) path(identity, key string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q", identity, key))
	return under(s.dir, fmt.Sprintf("%x", sum[:16]))
}

// storedHeader is a value's first line: the format's version and a checksum.
func storedHeader(value []byte) []byte {
	return fmt.Appendf(nil, "mcploupe history 1 %08x\n", crc32.ChecksumIEEE(value))
}

func readStored(path string) []byte {
	content, _ := os.ReadFile(path)
	_, value, _ := bytes.Cut(content, []byte("\n"))
	if len(value) == 0 || !bytes.HasPrefix(content, storedHeader(value)) {
		return nil
	}
	return value
}

func (s store) write(path string, value []byte) error {
	switch {
	case s.dir == "":
		return errors.New("there is no home folder for the history: set MCPLOUPE_HOME")
	case len(value) > MaxHistoryValue:
		return fmt.Errorf("the history keeps values of up to %d MiB", MaxHistoryValue>>20)
	case len(value) == 0:
		if err := os.Remove(path); !missing(err) {
			return err
		}
		return nil
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	value = s.mask(value)
	// The checksum tells a value that a power cut has damaged.
	if err := atomicfile.WriteBytes(path, append(storedHeader(value), value...), atomicfile.Options{Private: true, NoSync: true}); err != nil {
		return err
	}
	s.prune()
	return nil
}

// files lists the store's files, newest first.
func (s store) files() []fs.FileInfo {
	entries, _ := os.ReadDir(s.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}

func (s store) prune() {
	var size int64
	for i, file := range s.files() {
		size += file.Size()
		if i >= s.limit || size > maxHistorySize {
			_ = os.Remove(filepath.Join(s.dir, file.Name())) // another process may have been first
		}
	}
}
