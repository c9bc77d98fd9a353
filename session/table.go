package session

import "iter"

const chunkSize = 1024

// Table is an append-only list whose rows never move, so that growing it copies nothing.
type Table[T any] struct {
	chunks []*[chunkSize]T
	length int
}

// Len returns the number of rows.
func (t *Table[T]) Len() int { return t.length }

// At returns a row, counted from 0.
func (t *Table[T]) At(index int) *T { return &t.chunks[index/chunkSize][index%chunkSize] }

// All yields the rows in order.
func (t *Table[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for i := range t.length {
			if !yield(t.At(i)) {
				return
			}
		}
	}
}

func (t *Table[T]) add(row T) *T {
	if t.length == len(t.chunks)*chunkSize {
		t.chunks = append(t.chunks, new([chunkSize]T))
	}
	slot := t.At(t.length)
	*slot = row
	t.length++
	return slot
}

// prefix returns the first rows, sharing their storage. Nothing may be added to it.
func (t *Table[T]) prefix(length int) Table[T] { return Table[T]{chunks: t.chunks, length: length} }
