package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// These bound the memory that a file can claim.
const (
	maxFileBytes    = 256 << 20
	maxDecodedBytes = 512 << 20
)

// LoadRun reads a run from its folder or its results file, and checks that it is safe to report on.
func LoadRun(path string) (*Run, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s does not exist: name a run's folder or its %s", path, FileName)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%s is larger than %s, the most that mqbench reads", path, FormatBytes(maxFileBytes))
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	run, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return run, nil
}

// decode returns errors that follow the file's name in a sentence.
func decode(data []byte) (*Run, error) {
	if decodedBytes(data) > maxDecodedBytes {
		return nil, errors.New("holds more entries than mqbench can report on")
	}
	var run Run
	err := json.Unmarshal(data, &run)
	if err != nil {
		// A value that cannot be read may have ended the decoding before it came to the version.
		_ = json.Unmarshal(data, &struct {
			Version *int `json:"format_version"`
		}{&run.FormatVersion})
	}
	var syntax *json.SyntaxError
	var mistyped *json.UnmarshalTypeError
	switch {
	case errors.As(err, &syntax):
		return nil, fmt.Errorf("is damaged, or is not mqbench's results: %w at byte %d", err, syntax.Offset)
	case run.FormatVersion > FormatVersion:
		return nil, fmt.Errorf("has format version %d, and this mqbench reads up to %d: upgrade mqbench",
			run.FormatVersion, FormatVersion)
	case run.FormatVersion < 1:
		return nil, errors.New("is not mqbench's results: it has no valid format_version")
	case errors.As(err, &mistyped):
		err = fmt.Errorf("%s cannot be the %s before byte %d", mistyped.Field, mistyped.Value, mistyped.Offset)
	case err == nil && run.Trials == nil:
		return nil, errors.New("is not mqbench's results: it has no trials")
	case err == nil:
		err = run.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("is damaged: %w", err)
	}
	return &run, nil
}

// decodedBytes estimates the memory that a file's entries take once decoded. The file's size does
// not bound that: in the list of trials, the three bytes "{}," become a whole Trial.
func decodedBytes(data []byte) (total int64) {
	const (
		runListDepth, trialDepth           = 2, 3
		trialBytes, entryBytes, valueBytes = 16 << 10, 200, 8 // A trial's share covers its report.
	)
	depth, inSeries := 0, false
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			n := stringLength(data[i:])
			if depth <= trialDepth {
				inSeries = string(data[i:i+n]) == `"series"`
			}
			i += n - 1
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case ',':
			switch {
			case depth <= runListDepth:
				total += trialBytes
			case inSeries && depth > trialDepth+1:
				total += valueBytes
			default:
				total += entryBytes
			}
		}
	}
	return total
}
