package session_test

import (
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/recordings"
	"mcploupe/session"
	"mcploupe/session/sessiontest"
)

type brittleLinter struct{}

func (brittleLinter) Check(u *session.Update) {
	if u.Method == "odd/rule" {
		_ = u.Call.Name
	}
}

func TestAPanicOnOneFrameIsAFindingAndTheSessionGoesOn(t *testing.T) {
	live := session.New(recordings.Create(recordings.Options{Off: true}), brittleLinter{})
	defer live.Close()
	live.Observe(func(u *session.Update) {
		if u.Method == "odd/observer" {
			panic("out of lamps")
		}
	})
	observed := 0
	live.Observe(func(*session.Update) { observed++ })
	sessiontest.Play(t, live, `
		< {"method":"odd/rule"}
		< {"method":"odd/observer"}
		> {"id":1,"method":"ping"}
		< {"id":1,"result":{}}`)

	live.Read(func(state *session.State) {
		for seq, want := range map[protocol.Seq]string{1: "nil pointer dereference, in session_test.brittleLinter.Check (fault_test.go:", 2: "out of lamps"} {
			if found := state.FindingsAt(seq); len(found) != 1 || found[0].Rule != session.InternalFault || !strings.Contains(found[0].Detail, want) {
				t.Errorf("frame %d: want one fault with %q, got %+v", seq, want, found)
			}
		}
		if status := state.Calls.At(0).Status; status != session.Succeeded || observed != 4 {
			t.Errorf("afterwards the call is %v, and the other observer saw %d of 4 frames", status, observed)
		}
	})
}
