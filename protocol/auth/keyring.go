package auth

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/zalando/go-keyring"
)

const (
	keyringService = "mcploupe"
	// keyringPart fits the smallest limit on an entry, that of Windows. Tokens are often longer.
	keyringPart     = 2400
	keyringPatience = 10 * time.Second
)

// Keyring is a store of secrets.
type Keyring interface {
	Get(service, account string) (string, error)
	Set(service, account, secret string) error
	Delete(service, account string) error
}

// SystemKeyring returns the system's keyring, or nil where there can be none.
func SystemKeyring() Keyring {
	if runtime.GOOS != "darwin" && runtime.GOOS != "windows" && os.Getenv("DBUS_SESSION_BUS_ADDRESS") == "" {
		// With no session bus, the library would start one and leave it running.
		if _, err := os.Stat(filepath.Join("/run/user", fmt.Sprint(os.Getuid()), "bus")); err != nil {
			return nil
		}
	}
	return systemKeyring{}
}

type systemKeyring struct{}

func (systemKeyring) Get(service, account string) (string, error) {
	return keyring.Get(service, account)
}
func (systemKeyring) Delete(service, account string) error { return keyring.Delete(service, account) }
func (systemKeyring) Set(service, account, secret string) error {
	return keyring.Set(service, account, secret)
}

// keyringEntry is a record in the keyring. Each version has a new Name, so that none is ever half written.
type keyringEntry struct {
	Name  string `json:"name"`
	Parts int    `json:"parts"`
}

func (e keyringEntry) account(part int) string { return fmt.Sprintf("%s-%d", e.Name, part) }

// ask gives up on a keyring that does not answer, as a locked one may never do.
func (s *Store) ask(call func() error) error {
	if s.Keyring == nil {
		return errors.New("there is none in this session")
	}
	if !s.stuck.Load() {
		answered := make(chan error, 1)
		go func() { answered <- call() }()
		select {
		case err := <-answered:
			return err
		case <-time.After(keyringPatience):
			s.stuck.Store(true)
		}
	}
	return fmt.Errorf("it did not answer within %v, and may be locked", keyringPatience)
}

func (s *Store) readKeyring(entry keyringEntry) ([]byte, error) {
	var encoded []byte
	for i := range entry.Parts {
		var part string
		if err := s.ask(func() (err error) {
			part, err = s.Keyring.Get(keyringService, entry.account(i))
			return err
		}); err != nil {
			return nil, err
		}
		encoded = append(encoded, part...)
	}
	return base64.StdEncoding.AppendDecode(nil, encoded)
}

// writeKeyring encodes the record, so that no part ends within a character.
func (s *Store) writeKeyring(name string, record []byte) (keyringEntry, error) {
	entry := keyringEntry{Name: name}
	for part := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, record), keyringPart) {
		account := entry.account(entry.Parts)
		if err := s.ask(func() error { return s.Keyring.Set(keyringService, account, string(part)) }); err != nil {
			_ = s.clearKeyring(entry)
			return keyringEntry{}, err
		}
		entry.Parts++
	}
	return entry, nil
}

func (s *Store) clearKeyring(entry keyringEntry) error {
	for i := range entry.Parts {
		err := s.ask(func() error { return s.Keyring.Delete(keyringService, entry.account(i)) })
		if err != nil && !errors.Is(err, keyring.ErrNotFound) {
			return err
		}
	}
	return nil
}
