package views_test

import (
	"context"
	"errors"
	"testing"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
)

func TestTryWarnsOfAnErrorAndPassesAPanicToTheLoop(t *testing.T) {
	failed := views.Try(func() (string, error) { return "", errors.New("gone") }, views.Say)()
	if failed != (views.Toast{Text: "gone", Warning: true}) {
		t.Errorf("an error gave %v", failed)
	}
	apply := views.Try(func() (string, error) { panic("out of paper") }, views.Say)().(views.Apply)
	defer func() {
		if recover() == nil {
			t.Error("the panic was lost")
		}
	}()
	apply()
}

func TestWhatIsReceivedForAWorkspaceThatIsLeftIsDropped(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	news, taken := make(chan int, 2), 0
	news <- 1
	news <- 2
	receive := views.Receive(ctx, news, func(value int) tea.Cmd { taken = value; return nil })
	receive().(views.Apply)()
	late := receive().(views.Apply)
	leave()
	if late(); taken != 1 {
		t.Errorf("took %d", taken)
	}
}
