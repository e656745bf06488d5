#include "providers/file/pages.h"

bool drft_gather_pages(UNUSED struct drft_task *task)
{
    return true;
}
