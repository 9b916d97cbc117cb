/* A task farm draws the Mandelbrot set into mandelbrot.bmp. Rows differ greatly in cost, so rank 0
 * hands the next one to whichever rank is free. */
#include "arguments.h"
#include <math.h>

#define USAGE "usage: mandelbrot [SIDE [ITERATIONS]], with SIDE at most 10000"
#define PICTURE "mandelbrot.bmp"
#define SPAN 2.6 /* The picture's width and height in the complex plane. */
#define NO_MORE_ROWS -1

static int side, iterations;

/* Shade 0 is inside the set. The longer a point takes to escape, the higher its shade. */
static void draw_row(int row, unsigned char *shades) {
    double im = (row - (side - 1) / 2.0) * SPAN / side;
    for (int column = 0; column < side; column++) {
        double re = (column + 0.5) * SPAN / side - 2.05, x = 0, y = 0;
        int n = 0;
        for (; n < iterations && x * x + y * y <= 4; n++) {
            double next_x = x * x - y * y + re;
            y = 2 * x * y + im;
            x = next_x;
        }
        shades[column] = n == iterations ? 0 : 1 + 254.0 * n / (n + 20.0);
    }
}

static void work(void) {
    unsigned char *shades = allocate(side, 1);
    for (;;) {
        int row;
        MPI_Recv(&row, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (row == NO_MORE_ROWS) break;
        draw_row(row, shades);
        MPI_Send(shades, side, MPI_UNSIGNED_CHAR, 0, row, MPI_COMM_WORLD); /* The tag says which row. */
    }
    free(shades);
}

static void hand_out(int *next_row, int worker) {
    int row = *next_row < side ? (*next_row)++ : NO_MORE_ROWS;
    MPI_Send(&row, 1, MPI_INT, worker, 0, MPI_COMM_WORLD);
}

static void farm(unsigned char *picture, int size) {
    int next_row = 0;
    for (int worker = 1; worker < size; worker++) hand_out(&next_row, worker);
    for (int done = 0; done < side; done++) {
        MPI_Status from;
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &from);
        MPI_Recv(picture + from.MPI_TAG * side, side, MPI_UNSIGNED_CHAR, from.MPI_SOURCE, from.MPI_TAG,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        hand_out(&next_row, from.MPI_SOURCE);
    }
}

/* BMP, since every browser shows it and it needs no library. Gives 0 on failure. */
static int save(const unsigned char *picture) {
    FILE *file = fopen(PICTURE, "wb");
    if (!file) return 0;
    int padding = -side & 3, start = 54 + 256 * 4, bytes = (side + padding) * side;
    int header[] = {start + bytes, 0, start, 40, side, side, 1 | 8 << 16, 0, bytes, 0, 0, 256, 0};
    fputs("BM", file);
    for (int i = 0; i < 13 * 4; i++) fputc(header[i / 4] >> i % 4 * 8, file);
    for (int shade = 0; shade < 256; shade++) {
        double t = shade / 255.0;
        unsigned char blue_green_red[4] = {255 * sin(2.7 * sqrt(t)), 240 * t, 255 * t * t, 0};
        fwrite(blue_green_red, 1, 4, file);
    }
    for (int row = 0; row < side; row++) {
        fwrite(picture + row * side, 1, side, file);
        fwrite("\0\0\0", 1, padding, file);
    }
    int failed = ferror(file);
    return fclose(file) == 0 && !failed;
}

int main(int argc, char **argv) {
    int rank, size, saved = 1;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    side = argument(argc, argv, 1, 1200, 10000, USAGE);
    iterations = argument(argc, argv, 2, 5000, 1000000000, USAGE);

    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        unsigned char *picture = allocate(side, side);
        double start = MPI_Wtime();
        if (size > 1) farm(picture, size);
        else for (int row = 0; row < side; row++) draw_row(row, picture + row * side);
        fprintf(stderr, "Time: %.6f s\n", MPI_Wtime() - start);

        int inside = 0;
        for (int at = 0; at < side * side; at++) inside += picture[at] == 0;
        printf("The area of the set is about %.4f\n", inside * SPAN * SPAN / side / side);
        saved = save(picture);
        if (saved) printf("Wrote %s\n", PICTURE);
        else perror("cannot write " PICTURE);
        free(picture);
    } else {
        work();
    }

    MPI_Finalize();
    return !saved;
}
