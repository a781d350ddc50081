package schedule

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"fmt"

	"toolfit/internal/harness/record"
)

// Keys are trials in their order. Their JSON is compressed, since a workflow
// carries them in a payload of at most 2 MB: 200,000 take some tens of kilobytes.
type Keys []record.Key

// packedKeys is their JSON.
type packedKeys struct {
	// Cells are the keys without their numbers, each once.
	Cells []record.Key `json:"cells"`
	// Order is a deflated JSON list of steps.
	Order []byte `json:"order"`
}

// A step is a key's place among the cells, and its number less that of the key before it.
type step [2]int

// MarshalJSON implements json.Marshaler.
func (keys Keys) MarshalJSON() ([]byte, error) {
	var packed packedKeys
	places := map[record.Key]int{}
	steps := make([]step, len(keys))
	number := 0
	for i, key := range keys {
		cell := key
		cell.Number = 0
		if _, known := places[cell]; !known {
			places[cell] = len(packed.Cells)
			packed.Cells = append(packed.Cells, cell)
		}
		steps[i] = step{places[cell], key.Number - number}
		number = key.Number
	}

	// Neither a known level nor a write to memory can fail.
	var order bytes.Buffer
	deflater, _ := flate.NewWriter(&order, flate.DefaultCompression)
	_ = json.NewEncoder(deflater).Encode(steps)
	deflater.Close()

	packed.Order = order.Bytes()
	return json.Marshal(packed)
}

// UnmarshalJSON implements json.Unmarshaler.
func (keys *Keys) UnmarshalJSON(data []byte) error {
	var packed packedKeys
	if err := json.Unmarshal(data, &packed); err != nil {
		return err
	}
	var steps []step
	if err := json.NewDecoder(flate.NewReader(bytes.NewReader(packed.Order))).Decode(&steps); err != nil {
		return fmt.Errorf("the order of the trials: %w", err)
	}

	*keys = make(Keys, len(steps))
	number := 0
	for i, s := range steps {
		place := s[0]
		if place < 0 || place >= len(packed.Cells) {
			return fmt.Errorf("the order of the trials names cell %d of %d", place, len(packed.Cells))
		}
		number += s[1]
		(*keys)[i] = packed.Cells[place]
		(*keys)[i].Number = number
	}
	return nil
}
