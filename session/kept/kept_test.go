package kept_test

import (
	"slices"
	"testing"

	"mcploupe/protocol"
	"mcploupe/session/kept"
)

func TestASessionEndsWithItsLastTaskAndItsLastUser(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	folder := t.TempDir()
	store := kept.Open(folder, "http://shop.test/mcp?key=1")
	hold := func() *kept.Hold {
		t.Helper()
		held, err := store.Hold("s")
		must(err)
		return held
	}
	first, err := store.Add(kept.Session{ID: "s", Tasks: []string{"a"}, Handshake: protocol.Resumed{Client: protocol.Object(), Server: protocol.Object()}})
	must(err)
	if !first.Release() {
		t.Error("a session with a task is not needed")
	}
	if others := kept.Open(folder, "http://shop.test/mcp?key=2").List(); others != nil {
		t.Errorf("another server has %v", others)
	}

	waiter, caller := hold(), hold()
	must(caller.Update([]string{"b"}, nil))
	must(waiter.Update(nil, []string{"a"}))
	if got := store.List(); len(got) != 1 || !slices.Equal(got[0].Tasks, []string{"b"}) {
		t.Fatalf("the store has %v", got)
	}
	must(waiter.Update(nil, []string{"b"}))
	if !waiter.Release() {
		t.Error("a session that is in use is not needed")
	}
	if caller.Release() || store.List() != nil {
		t.Error("a session with no task and no user stays")
	}
	if _, err := store.Hold("s"); err == nil {
		t.Error("an ended session can be held")
	}
}
