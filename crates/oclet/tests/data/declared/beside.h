#pragma once
enum { BESIDE = 1 };
