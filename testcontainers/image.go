package testcontainers

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/jsonstream"
	"github.com/moby/moby/client"
	tc "github.com/testcontainers/testcontainers-go"

	"mqbench/backends"
)

const (
	pullTimeout   = 15 * time.Minute
	progressEvery = 2 * time.Second
)

var firstNumber = regexp.MustCompile(`\d+`)

// Reference is the name under which the engine knows an image: MQBENCH_IMAGE_PREFIX comes first.
func Reference(image backends.Image) string {
	return os.Getenv("MQBENCH_IMAGE_PREFIX") + image.Name + ":" + image.Tag
}

// Home is the broker's install path inside an image.
func Home(image backends.Image) (string, error) {
	major := firstNumber.FindString(image.Tag)
	if major == "" && strings.Contains(image.Home, "{major}") {
		return "", fmt.Errorf("the tag of %s must hold a version number, which is part of the broker's path in the image", Reference(image))
	}
	return strings.ReplaceAll(image.Home, "{major}", major), nil
}

// fetch pulls an image unless the engine has it, and returns its ID.
func (e *Engine) fetch(ctx context.Context, reference string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, pullTimeout, fmt.Errorf("not done after %s", pullTimeout))
	defer cancel()
	image, err := e.api.ImageInspect(ctx, reference)
	if errdefs.IsNotFound(err) {
		if err := e.pull(ctx, reference); err != nil {
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			return "", fmt.Errorf("the image %s is not on the engine and could not be pulled: %w", reference, err)
		}
		image, err = e.api.ImageInspect(ctx, reference)
	}
	if err != nil {
		return "", fmt.Errorf("the image %s: %w", reference, err)
	}
	return image.ID, nil
}

// pull stands in for the library's, which shows no progress and retries a registry that is out of reach.
func (e *Engine) pull(ctx context.Context, reference string) error {
	var options client.ImagePullOptions
	if _, login, err := tc.DockerImageAuth(ctx, reference); err == nil { // Public images need none.
		if options.RegistryAuth, err = authconfig.Encode(login); err != nil {
			return err
		}
	}
	e.say("pulling " + reference)
	answer, err := e.api.ImagePull(ctx, reference, options)
	if err != nil {
		return err
	}
	defer answer.Close()
	layers, said := download{}, time.Now()
	for message, err := range answer.JSONMessages(ctx) {
		if err != nil {
			return err
		}
		if message.Error != nil {
			return message.Error
		}
		if layers.add(message); len(layers) > 0 && time.Since(said) >= progressEvery {
			e.say(fmt.Sprintf("pulling %s: %s", reference, layers))
			said = time.Now()
		}
	}
	return nil
}

func (e *Engine) say(line string) {
	if e.options.Progress != nil {
		e.options.Progress(line)
	}
}

// download is the progress of each layer whose size is known so far.
type download map[string]jsonstream.Progress

func (d download) add(message jsonstream.Message) {
	if layer, known := d[message.ID]; known && message.Status == "Download complete" {
		d[message.ID] = jsonstream.Progress{Current: layer.Total, Total: layer.Total}
	} else if message.Status == "Downloading" && message.Progress != nil {
		d[message.ID] = *message.Progress
	}
}

func (d download) String() string {
	var current, total int64
	for _, layer := range d {
		current, total = current+layer.Current, total+layer.Total
	}
	return fmt.Sprintf("%d of %d MiB", current>>20, total>>20)
}
