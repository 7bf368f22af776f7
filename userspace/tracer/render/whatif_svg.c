// SPDX-License-Identifier: GPL-2.0
/* A small chart for each candidate, best first, all on one scale from zero. */
#include <stdlib.h>

#include "common/escape.h"
#include "common/utf8.h"
#include "tracer/render/whatif.h"

#define COLUMNS 3
#define HEAD_HEIGHT 56
#define PANEL_WIDTH 330
#define PANEL_HEIGHT 200
/* The plot, within its panel. */
#define LEFT 62
#define TOP 48
#define WIDTH 240
#define HEIGHT 115
#define TITLE_COLUMNS 34

/* These stay apart for the colour-blind, and each goes with its word. */
static const char *const colours[] = {
	[VERDICT_HELPS] = "#0072b2",
	[VERDICT_FLAT] = "#666666",
	[VERDICT_HARMFUL] = "#d55e00",
};

static void put_xml(FILE *out, const char *text, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (strchr("<>&", text[i]))
			fprintf(out, "&#%d;", text[i]);
		else
			putc(text[i], out);
}

static void draw_title(FILE *out, const struct candidate *candidate,
		       size_t rank)
{
	char *name = escape_name(candidate->name);
	const size_t len = text_fit(name, TITLE_COLUMNS);

	fputs("<title>", out);
	put_xml(out, name, strlen(name));
	fprintf(out,
		"</title>\n<text x=\"12\" y=\"18\" font-size=\"13\" font-weight=\"bold\">%zu. ",
		rank);
	put_xml(out, name, len);
	fprintf(out, "%s</text>\n", name[len] ? "..." : "");
	free(name);
}

static void draw_label(FILE *out, double x, double y, const char *anchor,
		       const char *text)
{
	fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y,
		anchor);
	put_xml(out, text, strlen(text));
	fputs("</text>\n", out);
}

static double x_of(const struct candidate *candidate, size_t point)
{
	return LEFT +
	       WIDTH * (candidate->points[point].factor - 1) /
		       (candidate->points[candidate->nr_points - 1].factor - 1);
}

static double y_of(double value, double ceiling)
{
	return TOP + HEIGHT * (1 - value / ceiling);
}

static void draw_axes(FILE *out, const struct whatif *whatif, double ceiling)
{
	const double y = y_of(whatif->fit.baseline, ceiling);

	fprintf(out,
		"<path d=\"M%d %dv%dh%d\" fill=\"none\" stroke=\"#999\"/>\n"
		"<path d=\"M%d %.1fh%d\" stroke=\"#bbb\" stroke-dasharray=\"3\"/>\n",
		LEFT, TOP, HEIGHT, WIDTH, LEFT, y, WIDTH);
	draw_label(out, LEFT - 6, y + 4, "end",
		   format_objective_value(whatif->objective,
					  whatif->fit.baseline)
			   .text);
	if (y < TOP + HEIGHT - 12)
		draw_label(out, LEFT - 6, TOP + HEIGHT + 4, "end", "0");
}

static void draw_curve(FILE *out, const struct whatif *whatif,
		       const struct candidate *candidate, double ceiling)
{
	const char *colour = colours[candidate->verdict];
	const size_t last = candidate->nr_points - 1;

	fprintf(out, "<text x=\"12\" y=\"34\" fill=\"%s\">%s</text>\n", colour,
		verdict_words(candidate->verdict));
	draw_label(out, LEFT + WIDTH, 34, "end",
		   format_objective_value(whatif->objective,
					  candidate->points[last].value)
			   .text);
	fprintf(out,
		"<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"2\" points=\"%d,%.1f",
		colour, LEFT, y_of(whatif->fit.baseline, ceiling));
	for (size_t i = 0; i <= last; i++)
		fprintf(out, " %.1f,%.1f", x_of(candidate, i),
			y_of(candidate->points[i].value, ceiling));
	fputs("\"/>\n", out);
	for (size_t i = 0; i <= last; i++) {
		fprintf(out,
			"<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"%s\"/>\n",
			x_of(candidate, i),
			y_of(candidate->points[i].value, ceiling), colour);
		/* The first two lie close, so the first label keeps to the left. */
		draw_label(out, x_of(candidate, i) + (i ? 0 : 4),
			   TOP + HEIGHT + 16, i ? "middle" : "end",
			   format_change(whatif, candidate, i).text);
	}
}

void svg_whatif(FILE *out, const struct whatif *whatif, size_t top)
{
	const size_t nr = min_u64(top, whatif->nr_candidates);
	const size_t height =
		HEAD_HEIGHT + (nr + COLUMNS - 1) / COLUMNS * PANEL_HEIGHT;
	const double ceiling = curves_ceiling(whatif, nr);

	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %zu\" width=\"%d\" height=\"%zu\" font-family=\"sans-serif\" font-size=\"11\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
		"<text x=\"12\" y=\"24\" font-size=\"16\">A model's estimate of %s after each fix</text>\n"
		"<text x=\"12\" y=\"42\">Across: the change in time or quota, or the number of workers. Dashed: the model unchanged.</text>\n",
		COLUMNS * PANEL_WIDTH, height, COLUMNS * PANEL_WIDTH, height,
		format_objective(whatif->objective).text);
	for (size_t i = 0; i < nr; i++) {
		fprintf(out, "<g transform=\"translate(%zu %zu)\">\n",
			i % COLUMNS * PANEL_WIDTH,
			HEAD_HEIGHT + i / COLUMNS * PANEL_HEIGHT);
		draw_title(out, &whatif->candidates[i], i + 1);
		draw_axes(out, whatif, ceiling);
		draw_curve(out, whatif, &whatif->candidates[i], ceiling);
		fputs("</g>\n", out);
	}
	fputs("</svg>\n", out);
}
