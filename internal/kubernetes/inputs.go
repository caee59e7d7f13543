package kubernetes

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// `kubectl apply` copies an object, as JSON, into an annotation of at most 256 KiB.
	maxEncodedBytes = 250 << 10
	// MaxSampleBytes still fits in that as base64.
	MaxSampleBytes = 180 << 10
	// MaxSamplesBytes is for all samples together, which the cluster's database has to hold.
	MaxSamplesBytes = 8 << 20
)

// input is one ConfigMap. It is named for its content, so that a changed suite changes the Job,
// and Kubernetes refuses it while the old Job is there.
type input struct{ Name, Content string }

func (j Job) inputs() ([]input, error) {
	if encoded, _ := json.Marshal(j.Suite); len(encoded) > maxEncodedBytes { // Any string encodes.
		return nil, fmt.Errorf("with its sweeps written out, the suite is over the %d KiB that a ConfigMap takes: split it", maxEncodedBytes>>10)
	}
	contents := []map[string]map[string]string{{"data": {SuiteName: j.Suite}}}
	room := 0
	for _, name := range slices.Sorted(maps.Keys(j.Samples)) {
		encoded := base64.StdEncoding.EncodeToString(j.Samples[name])
		size := len(name) + len(encoded) + len(`"":"",`)
		if size > room {
			contents, room = append(contents, map[string]map[string]string{"binaryData": {}}), maxEncodedBytes
		}
		contents[len(contents)-1]["binaryData"][name] = encoded
		room -= size
	}
	var inputs []input
	for _, content := range contents {
		var text strings.Builder
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		if err := encoder.Encode(content); err != nil {
			return nil, err
		}
		sum := sha256.Sum256([]byte(text.String()))
		inputs = append(inputs, input{fmt.Sprintf("%s-%x", j.Name, sum[:5]), text.String()})
	}
	return inputs, nil
}
