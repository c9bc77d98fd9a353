package recordings

import (
	"context"
	"testing"
	"time"

	"mcploupe/protocol"
)

func TestFollowingGoesOnThroughRollovers(t *testing.T) {
	const count = 60
	var want []protocol.Frame
	l := create(t, Options{RollAt: 1000, WriteOnly: true, Carry: func() []protocol.Frame { return want[:2] }})
	first := l.Status().Path
	followed, err := Open(first)
	must(t, err)
	defer followed.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var seqs []protocol.Seq
	ended := make(chan error, 1)
	go func() {
		ended <- followed.Read(ctx, true, func(frame protocol.Frame) {
			if frame.Channel != protocol.Wire {
				return
			}
			if seqs = append(seqs, frame.Seq); len(seqs) == count {
				cancel()
			}
		})
	}()
	start := time.Now()
	for n := range count {
		frame := numbered(n)
		frame.Time = start.Add(time.Duration(n) * time.Millisecond)
		want = append(want, frame)
		l.Append(frame)
		l.Flush()
	}
	must(t, <-ended)
	if len(seqs) != count || followed.Status().Path == first || l.Len() != 0 {
		t.Fatalf("%d frames were followed, up to %s; the writer indexed %d", len(seqs), followed.Status().Path, l.Len())
	}
	for n, seq := range seqs {
		frame, err := followed.Frame(seq)
		if must(t, err); string(frame.Data) != string(want[n].Data) {
			t.Errorf("frame %d is %s", n, frame.Data)
		}
	}
}
