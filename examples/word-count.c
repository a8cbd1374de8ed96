/* Prints the most common words of a text. It is the program that scripts/demo records. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { max_words = 1000, max_length = 32, shown = 3 };

struct word {
  char text[max_length];
  int count;
};

static struct word words[max_words];
static size_t word_count;

static int read_word(FILE* file, char* text) {
  size_t length = 0;
  for (int letter = getc(file); letter != EOF; letter = getc(file)) {
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): isalpha takes any result of getc. */
    if (!isalpha(letter) && length != 0) break;
    if (isalpha(letter) && length + 1 < max_length) text[length++] = (char)tolower(letter);
  }
  text[length] = '\0';
  return length != 0;
}

static void count_word(const char* text) {
  size_t index = 0;
  while (index < word_count && strcmp(words[index].text, text) != 0) ++index;
  if (index == max_words) return;
  if (index == word_count) memcpy(words[word_count++].text, text, strlen(text));
  ++words[index].count;
}

static void count_words(FILE* file) {
  char text[max_length];
  while (read_word(file, text)) count_word(text);
}

static int by_count(const void* a, const void* b) {
  return ((const struct word*)b)->count - ((const struct word*)a)->count;
}

static void sort_words(void) { qsort(words, word_count, sizeof words[0], by_count); }

static void print_words(void) {
  for (size_t index = 0; index < word_count && index < shown; ++index) {
    printf("%4d %s\n", words[index].count, words[index].text);
  }
}

int main(int argc, char** argv) {
  FILE* const file = argc > 1 ? fopen(argv[1], "r") : stdin;
  if (file == NULL) {
    perror(argv[1]);
    return 1;
  }
  count_words(file);
  sort_words();
  print_words();
  return fclose(file) == 0 ? 0 : 1;
}
