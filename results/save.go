package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
)

// FileName is the name of the results in a run's folder.
const FileName = "results.json"

// Save replaces the results in dir, which it makes if need be. A reader, even after a power cut,
// finds the old file or the new one, whole. Save first sets the format version, turns figures that
// are not finite into 0, and makes the lists that are always written non-nil.
func (r *Run) Save(dir string) error {
	r.FormatVersion = FormatVersion
	walk(reflect.ValueOf(r), makeEncodable)
	var compact bytes.Buffer
	encoder := json.NewEncoder(&compact)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(r)
	if err == nil {
		err = replaceFile(dir, indent(compact.Bytes()))
	}
	if err != nil {
		return fmt.Errorf("save results: %w", err)
	}
	return nil
}

func makeEncodable(v reflect.Value) {
	switch v.Kind() {
	case reflect.Float64:
		if math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0) {
			v.SetFloat(0)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			field, optional := v.Field(i), strings.Contains(v.Type().Field(i).Tag.Get("json"), ",omit")
			if field.Kind() == reflect.Slice && field.IsNil() && field.CanSet() && !optional {
				field.Set(reflect.MakeSlice(field.Type(), 0, 0))
			}
		}
	}
}

// walk visits v and every value inside it.
func walk(v reflect.Value, visit func(reflect.Value)) {
	visit(v)
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			walk(v.Elem(), visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanInterface() {
				walk(v.Field(i), visit)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), visit)
		}
	case reflect.Map:
		for entries := v.MapRange(); entries.Next(); {
			walk(entries.Value(), visit)
		}
	}
}

// indent lays out compact JSON as json.Indent does, but keeps a list of numbers on one line.
func indent(compact []byte) []byte {
	out := make([]byte, 0, len(compact)+len(compact)/2)
	depth := 0
	newline := func() { out = append(append(out, '\n'), strings.Repeat("  ", depth)...) }
	for rest := compact; len(rest) > 0; {
		n := 1
		switch c := rest[0]; {
		case c == '"':
			n = stringLength(rest)
			out = append(out, rest[:n]...)
		case c == '[' && strings.IndexByte("]-0123456789", rest[1]) >= 0, c == '{' && rest[1] == '}':
			n = bytes.IndexAny(rest, "]}") + 1
			out = append(out, rest[:n]...)
		case c == '[' || c == '{':
			out = append(out, c)
			depth++
			newline()
		case c == ']' || c == '}':
			depth--
			newline()
			out = append(out, c)
		case c == ',':
			out = append(out, c)
			newline()
		case c == ':':
			out = append(out, ": "...)
		default:
			out = append(out, c)
		}
		rest = rest[n:]
	}
	return out
}

// stringLength measures the JSON string at the start of data, quotes included.
func stringLength(data []byte) int {
	for i := 1; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(data)
}

func replaceFile(dir string, content []byte) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	partial := filepath.Join(dir, "."+FileName+".partial")
	file, err := os.Create(partial)
	if err != nil {
		return err
	}
	defer os.Remove(partial)
	if _, err = file.Write(content); err == nil {
		err = file.Sync()
	}
	if closed := file.Close(); err != nil || closed != nil {
		return errors.Join(err, closed)
	}
	if err := os.Rename(partial, filepath.Join(dir, FileName)); err != nil {
		return err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	_ = folder.Sync() // Windows and some network file systems cannot sync a folder.
	return folder.Close()
}
