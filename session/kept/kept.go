// Package kept stores the HTTP sessions that are left open because a task may
// depend on them, so that a later run can resume one. A session's id and cookies
// are credentials, so each is in a private file, under the exact URL of its server.
package kept

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"mcploupe/internal/atomicfile"
	"mcploupe/protocol"
	"mcploupe/protocol/transport"
)

// maxTasks is how many tasks are kept for a session. Past it, the oldest go.
const maxTasks = 2000

// Session is an open session, and what is needed to go on in it.
type Session struct {
	// ID is the value of Mcp-Session-Id, and Origin the only one that it is sent to.
	ID        string           `json:"id"`
	Origin    string           `json:"origin"`
	Kept      time.Time        `json:"kept"`
	Handshake protocol.Resumed `json:"handshake"`
	// Setup is a digest of the credentials and preferences that it was opened with.
	Setup string `json:"setup"`
	// Tasks are the ids of its tasks whose outcome has not been fetched.
	Tasks []string `json:"tasks"`
	// Cookies are those that the server has set, by which a load balancer may find the session.
	Cookies []transport.Cookie `json:"cookies,omitempty"`
}

// Store holds the sessions of one server. Several processes may use it at once.
type Store struct{ dir string }

// Open returns the store of the server at a URL, under a folder. It touches no file.
func Open(folder, url string) *Store {
	if folder == "" {
		return &Store{}
	}
	return &Store{filepath.Join(folder, Digest(url))}
}

// Digest stands for texts that may be secret.
func Digest(texts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", texts))
	return fmt.Sprintf("%x", sum[:16])
}

// List returns the sessions that can be read, newest first.
func (s *Store) List() (sessions []Session) {
	entries, _ := os.ReadDir(s.dir) // Without a folder there are none.
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		if session, err := read(filepath.Join(s.dir, entry.Name())); err == nil {
			sessions = append(sessions, session)
		}
	}
	slices.SortFunc(sessions, func(a, b Session) int { return b.Kept.Compare(a.Kept) })
	return sessions
}

func read(path string) (session Session, err error) {
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &session)
	}
	return session, err
}

func write(path string, session Session) error {
	content, err := json.Marshal(session)
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, content, atomicfile.Options{Private: true})
}

// exclusively keeps other processes from changing the store meanwhile.
func (s *Store) exclusively(change func() error) error {
	if s.dir == "" {
		return errors.New("there is no home folder: set MCPLOUPE_HOME")
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.dir, "lock"))
	// Where files cannot be locked, going on is better than losing a task.
	if lock.Lock() == nil {
		defer lock.Close()
	}
	return change()
}

// Hold is one process's use of a stored session, which no other process ends meanwhile.
type Hold struct {
	store *Store
	path  string
	// users is locked, shared, by each process that holds the session.
	users *flock.Flock
}

// Add stores a session and holds it.
func (s *Store) Add(session Session) (*Hold, error) {
	return s.hold(session.ID, func(path string) error { return write(path, session) })
}

// Hold holds a stored session. It fails if another process has ended it.
func (s *Store) Hold(id string) (*Hold, error) {
	return s.hold(id, func(path string) error {
		_, err := os.Stat(path)
		return err
	})
}

func (s *Store) hold(id string, prepare func(path string) error) (*Hold, error) {
	h := s.unheld(id)
	err := s.exclusively(func() error {
		err := prepare(h.path)
		if err == nil {
			_ = h.users.RLock() // See exclusively.
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return h, nil
}

func (s *Store) unheld(id string) *Hold {
	stem := filepath.Join(s.dir, Digest(id))
	return &Hold{store: s, path: stem + ".json", users: flock.New(stem + ".users")}
}

// Forget removes a session that the server no longer has.
func (s *Store) Forget(id string) error { return s.exclusively(s.unheld(id).remove) }

func (h *Hold) remove() error {
	_ = os.Remove(h.users.Path()) // It is empty, and may never have been made.
	if err := os.Remove(h.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Update adds tasks to the session, and then takes others out.
func (h *Hold) Update(begun, over []string) error {
	return h.store.exclusively(func() error {
		session, err := read(h.path)
		if err != nil {
			return err
		}
		tasks := slices.DeleteFunc(slices.Concat(session.Tasks, begun), func(id string) bool { return slices.Contains(over, id) })
		tasks = tasks[max(len(tasks)-maxTasks, 0):]
		if slices.Equal(tasks, session.Tasks) {
			return nil
		}
		session.Tasks = tasks
		return write(h.path, session)
	})
}

// SetCookies replaces the session's cookies.
func (h *Hold) SetCookies(cookies []transport.Cookie) error {
	return h.store.exclusively(func() error {
		session, err := read(h.path)
		if err != nil || slices.Equal(cookies, session.Cookies) {
			return err
		}
		session.Cookies = cookies
		return write(h.path, session)
	})
}

// Release ends the hold, and reports whether a task or another process still
// needs the session. If not, it is removed, and the caller should end it.
func (h *Hold) Release() (needed bool) {
	// A session that cannot be looked up or removed counts as needed, which loses nothing.
	needed = true
	defer h.users.Close()
	_ = h.store.exclusively(func() error {
		_ = h.users.Unlock()
		alone, lockErr := h.users.TryLock()
		_ = h.users.Unlock()
		if session, err := read(h.path); err == nil && len(session.Tasks) == 0 && (alone || lockErr != nil) {
			needed = h.remove() != nil
		}
		return nil
	})
	return needed
}
